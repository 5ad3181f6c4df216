# Finds the MPIs to build the recorder for.
AC_DEFUN([MPIQ_FIND_MPIS], [])
