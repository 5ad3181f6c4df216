# Finds the libraries that the tools need, and names the Debian package of every missing one.
AC_DEFUN([MPIQ_FIND_LIBRARIES], [
  AC_REQUIRE([PKG_PROG_PKG_CONFIG])
  mpiq_missing=
  AS_IF([test -z "$PKG_CONFIG"], [mpiq_missing=" pkg-config"])
  PKG_CHECK_MODULES([ELF], [libelf], [], [mpiq_missing="$mpiq_missing libelf-dev"])
  PKG_CHECK_MODULES([YAJL], [yajl >= 2.1], [], [mpiq_missing="$mpiq_missing libyajl-dev"])
  PKG_CHECK_MODULES([ZLIB], [zlib], [], [mpiq_missing="$mpiq_missing zlib1g-dev"])
  PKG_CHECK_MODULES([UNWIND], [libunwind-generic], [], [mpiq_missing="$mpiq_missing libunwind-dev"])
  PKG_CHECK_MODULES([CAPSTONE], [capstone >= 4], [], [mpiq_missing="$mpiq_missing libcapstone-dev"])
  AC_CHECK_LIB([stdc++], [__cxa_demangle], [AC_SUBST([DEMANGLE_LIBS], [-lstdc++])],
    [mpiq_missing="$mpiq_missing g++"])

  # Debian's libdwarf 20210528 has no pkg-config file; 0.x and 2.x have one.
  PKG_CHECK_MODULES([DWARF], [libdwarf], [], [
    AC_CHECK_HEADER([libdwarf/libdwarf.h],
      [DWARF_CFLAGS=-DMPIQ_LIBDWARF_DATED DWARF_LIBS=-ldwarf],
      [mpiq_missing="$mpiq_missing libdwarf-dev"])])
  AS_IF([test -n "$DWARF_LIBS"], [MPIQ_CHECK_LIBDWARF])

  AS_IF([test -n "$mpiq_missing"], [AC_MSG_ERROR([missing packages:$mpiq_missing
On Debian:  apt-get install$mpiq_missing
Without root:  scripts/install-with-conda PREFIX
The plugin alone needs none of them:  configure --disable-tools])])
])

# Old releases, such as RHEL 8's 20180129, have the header but lack functions that mpiq calls.
AC_DEFUN([MPIQ_CHECK_LIBDWARF], [
  mpiq_saved_LIBS=$LIBS
  LIBS="$DWARF_LIBS $LIBS"
  mpiq_lacking=
  for mpiq_function in dwarf_dealloc_attribute dwarf_dealloc_die dwarf_find_die_given_sig8 \
      dwarf_get_ranges_b dwarf_get_rnglists_entry_fields_a dwarf_rnglists_get_rle_head; do
    AC_CHECK_FUNC([$mpiq_function], [], [mpiq_lacking="$mpiq_lacking $mpiq_function"])
  done
  LIBS=$mpiq_saved_LIBS
  AS_IF([test -n "$mpiq_lacking"], [AC_MSG_ERROR([the libdwarf in '$DWARF_LIBS' lacks:$mpiq_lacking
mpiq needs libdwarf 20210528, or any release numbered 0.x or 2.x. Name one with DWARF_CFLAGS and
DWARF_LIBS, or run scripts/install-with-conda, which brings all the libraries and needs no root.])])
])

# Building goes on without these; `make check` then stops and names them.
AC_DEFUN([MPIQ_FIND_TEST_TOOLS], [
  MISSING_TEST_PACKAGES=
  PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [MISSING_TEST_PACKAGES=" libcmocka-dev"])
  # The tests make and change records with another JSON library than the one that reads them.
  AS_IF([test "$enable_tools" = yes], [PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13], [],
    [MISSING_TEST_PACKAGES="$MISSING_TEST_PACKAGES libjansson-dev"])])
  AC_ARG_VAR([PYTHON], [a Python that has pytest and pytest-xdist, for the tests])
  AC_MSG_CHECKING([for a Python with pytest and xdist])
  for mpiq_python in "$PYTHON" /usr/bin/python3 python3 no; do
    "$mpiq_python" -c 'import pytest, xdist' 2>/dev/null && break
  done
  PYTHON=$mpiq_python
  AC_MSG_RESULT([$PYTHON])
  AS_IF([test "$PYTHON" = no && test "$enable_tools" = yes],
    [MISSING_TEST_PACKAGES="$MISSING_TEST_PACKAGES python3-pytest python3-pytest-xdist"])
  AS_IF([test -n "$MISSING_TEST_PACKAGES"],
    [AC_MSG_WARN([the tests need these packages:$MISSING_TEST_PACKAGES])])
  AC_SUBST([MISSING_TEST_PACKAGES])
])
