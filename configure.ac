AC_PREREQ([2.69])
AC_INIT([mpiq], [0.1.0])
AC_CONFIG_SRCDIR([include/mqs_interface.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_SUBST([ARFLAGS], [cr])
AR_FLAGS=cr
AC_PROG_LN_S
AC_CHECK_TOOL([OBJCOPY], [objcopy])
LT_INIT([disable-static])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan, for testing])])
AS_IF([test "$enable_sanitizers" = yes],
  [SANITIZER_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER_FLAGS])

AC_ARG_ENABLE([fuzzers],
  [AS_HELP_STRING([--enable-fuzzers], [instrument for libFuzzer; needs CC=clang (make fuzz)])])
AS_IF([test "$enable_fuzzers" = yes],
  [SANITIZER_FLAGS="-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"])

AC_ARG_ENABLE([tools],
  [AS_HELP_STRING([--disable-tools],
    [build only the plugin and the registry, which need nothing but libc])],
  [], [enable_tools=yes])
AM_CONDITIONAL([TOOLS], [test "$enable_tools" = yes])

AS_IF([test "$enable_tools" = yes], [MPIQ_FIND_LIBRARIES])
MPIQ_FIND_TEST_TOOLS
MPIQ_FIND_MPIS

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
