! ranks: 4
! Each rank blocks for ever through another Fortran binding. Comments give rank and call.
module exchange
  implicit none
contains
  subroutine with_module()
    use mpi
    integer :: item, error
    call MPI_Recv(item, 1, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error) ! 0 mpi_call MPI_Recv
  end subroutine

  subroutine with_f08()
    use mpi_f08
    integer :: item
    call MPI_Ssend(item, 1, MPI_INTEGER, 0, 2, MPI_COMM_WORLD) ! 1 mpi_call MPI_Ssend
  end subroutine

  subroutine barrier_f08()
    use mpi_f08
    call MPI_Barrier(MPI_COMM_WORLD) ! 2 mpi_call MPI_Barrier
  end subroutine
end module

subroutine with_include()
  implicit none
  include 'mpif.h'
  integer :: error, item
  call MPI_Bcast(item, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, error) ! 3 mpi_call MPI_Bcast
end subroutine

program bindings
  use mpi
  use exchange
  implicit none
  integer :: rank, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  print '(a)', 'ready'
  flush(6)
  if (rank == 0) call with_module()
  if (rank == 1) call with_f08()
  if (rank == 2) call barrier_f08()
  if (rank == 3) call with_include()
  call MPI_Finalize(error)
end program
