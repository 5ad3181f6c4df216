! ranks: 2
! verdict: deadlock
! finding: tag-mismatch
! behind: none
! rank 0: blocked in MPI_Waitall on MPI_COMM_WORLD, source 1, tag 1
! rank 1: blocked in MPI_Allreduce on MPI_COMM_WORLD
! cause: Rank 1 sends its halo with tag 2, and rank 0 expects tag 1.
program halo_tags
  use mpi_f08
  implicit none
  integer :: rank, total
  integer, asynchronous :: halo, edge
  type(MPI_Request) :: requests(2)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  edge = rank
  call MPI_Irecv(halo, 1, MPI_INTEGER, 1 - rank, 1 - rank, MPI_COMM_WORLD, requests(1))
  call MPI_Isend(edge, 1, MPI_INTEGER, 1 - rank, 2 * rank, MPI_COMM_WORLD, requests(2))
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  call MPI_Allreduce(halo, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Finalize()
end program
