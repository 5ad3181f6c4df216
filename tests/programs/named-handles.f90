! Hangs in a receive on a communicator named "ring", held as both sorts of Fortran handle.
program named_handles
  use mpi_f08
  implicit none
  type(MPI_Comm) :: ring
  integer :: plain, value

  call MPI_Init()
  call MPI_Comm_dup(MPI_COMM_WORLD, ring)
  call MPI_Comm_set_name(ring, "ring")
  plain = ring%MPI_VAL
  call MPI_Recv(value, 1, MPI_INTEGER, 0, 5, ring, MPI_STATUS_IGNORE)
  call MPI_Finalize()
end program
