! ranks: 2
! Built once for each binding, with -DHEADER, -DMODULE or -DF08. Each rank receives three messages,
! and then waits for one that never comes.
program bindings
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if defined(HEADER)
  include 'mpif.h'
#endif
#if defined(F08)
  type(MPI_Comm) :: comm
  type(MPI_Request) :: requests(2)
  type(MPI_Op) :: op
  type(MPI_Datatype) :: pair
  procedure(MPI_User_function) :: keep
#else
  integer :: comm, requests(2), op, pair
  external keep
#endif
  integer :: rank, ierr, i, key, in(2), out(2)
  integer(kind=MPI_ADDRESS_KIND) :: value = 123456789, none = 0
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, ierr)
  call MPI_Comm_set_name(comm, 'copy', ierr)
  call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, none, ierr)
  call MPI_Comm_set_attr(comm, key, value, ierr)
  call MPI_Op_create(keep, .false., op, ierr)
  call MPI_Type_contiguous(2, MPI_INTEGER, pair, ierr)
  out = rank
  do i = 1, 3
    call MPI_Irecv(in, 2, MPI_INTEGER, MPI_ANY_SOURCE, i, comm, requests(1), ierr)
    call MPI_Isend(out, 2, MPI_INTEGER, 1 - rank, i, comm, requests(2), ierr) ! SENDS
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierr)
  end do
  call MPI_Allreduce(in, out, 2, MPI_INTEGER, MPI_SUM, comm, ierr)
  call MPI_Irecv(in, 2, MPI_INTEGER, 1 - rank, 99, comm, requests(1), ierr) ! POSTS
  call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, ierr) ! HANGS
  call MPI_Finalize(ierr)
end program bindings

! A reduction that is never called.
subroutine keep(in, inout, count, datatype)
end subroutine keep
