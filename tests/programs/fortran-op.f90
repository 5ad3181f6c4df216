! Makes an op of its own that does not commute, prints "ready", and hangs.
subroutine keep_first(given, kept, length, datatype)
  integer :: length, datatype, given(length), kept(length)
  kept = given
end subroutine

program fortran_op
  implicit none
  include "mpif.h"
  external :: keep_first
  integer :: op, value, error

  call MPI_Init(error)
  call MPI_Op_create(keep_first, .false., op, error)
  print "(a)", "ready"
  flush (6)
  call MPI_Recv(value, 1, MPI_INTEGER, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
end program
