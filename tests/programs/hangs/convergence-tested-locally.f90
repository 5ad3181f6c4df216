! ranks: 3
! tested on: mpich ucx recorded, ob1 recorded
! verdict: deadlock
! finding: collective-loop-count
! behind: none
! rank 0: blocked in MPI_Finalize; its reduction of the energy met the others' reduction in the loop
! rank 1: blocked in MPI_Allreduce on MPI_COMM_WORLD; the one after the loop
! rank 2: blocked in MPI_Allreduce on MPI_COMM_WORLD; the one after the loop
! cause: Each rank tests its own step size for convergence, so rank 0 leaves the loop one iteration early and its reductions are off by one from then on.
program local_test
  use mpi_f08
  implicit none
  integer :: rank
  double precision :: step, residual, energy
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  step = merge(0.9d0, 1.1d0, rank == 0)
  do
    step = step / 10
    call MPI_Allreduce(step, residual, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    if (step < 1d-8) exit
  end do
  call MPI_Allreduce(residual, energy, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Finalize()
end program local_test
