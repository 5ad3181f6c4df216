# MPIQ_FIND_MPI(name, NAME, macro that its mpi.h defines, Debian package)
# Sets NAME_CPPFLAGS and the conditional RECORD_NAME. The recorder needs only the header.
AC_DEFUN([MPIQ_FIND_MPI], [
AC_ARG_WITH([$1],
  [AS_HELP_STRING([--with-$1=MPICC],
    [build the recorder for the $1 that this compiler wrapper uses (default: search PATH)])],
  [], [with_$1=check])
AC_MSG_CHECKING([for $1, to build its recorder])
AS_CASE([$with_$1],
  [check|yes], [mpiq_wrappers="mpicc.$1 mpicc"],
  [no], [mpiq_wrappers=],
  [mpiq_wrappers=$with_$1])
mpiq_found=no
mpiq_saved_CPPFLAGS=$CPPFLAGS
for mpiq_wrapper in $mpiq_wrappers; do
  mpiq_command=`$mpiq_wrapper -show 2>/dev/null` || continue
  $2_CPPFLAGS=
  for mpiq_word in $mpiq_command; do
    AS_CASE([$mpiq_word], [-I*], [$2_CPPFLAGS="$$2_CPPFLAGS -isystem ${mpiq_word@%:@-I}"])
  done
  CPPFLAGS="$mpiq_saved_CPPFLAGS $$2_CPPFLAGS"
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <mpi.h>
#ifndef $3
#error another MPI
#endif
_Static_assert(sizeof(void *) == 8 && MPI_VERSION >= 3, "the recorder needs both");
]])], [mpiq_found=$mpiq_wrapper; break])
done
CPPFLAGS=$mpiq_saved_CPPFLAGS
AS_IF([test "$mpiq_found" = no],
  [AC_MSG_RESULT([no (Debian's package is $4)])
   AS_CASE([$with_$1], [check|no], [],
     [AC_MSG_ERROR([--with-$1=$with_$1 leads to no 64-bit $1; name its mpicc, or install $4])])],
  [AC_MSG_RESULT([$mpiq_found])])
AC_SUBST([$2_CPPFLAGS])
AM_CONDITIONAL([RECORD_$2], [test "$mpiq_found" != no])
])

# Finds the MPIs to build the recorder for.
AC_DEFUN([MPIQ_FIND_MPIS], [
MPIQ_FIND_MPI([openmpi], [OPENMPI], [OPEN_MPI], [libopenmpi-dev])
MPIQ_FIND_MPI([mpich], [MPICH], [MPICH_VERSION], [libmpich-dev])
dnl The recorder for the standard ABI needs no MPI. The one that picks a recorder has assembly.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if !(defined __x86_64__ || defined __aarch64__) || !defined __LP64__
#error another processor
#endif
]])], [mpiq_record_any=yes], [mpiq_record_any=no])
AM_CONDITIONAL([RECORD_ANY], [test "$mpiq_record_any" = yes])
])
