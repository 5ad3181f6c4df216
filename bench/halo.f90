! ranks: 1
! usage: halo STEPS single (blocking|nonblocking)...
! The exchanges of halo.c, through the Fortran bindings.
module exchanges
  use mpi
  implicit none
  character(16) :: way
contains
  subroutine run(steps)
    integer, intent(in) :: steps
    double precision :: sent(8, 2) = 0, received(8, 2)
    integer :: step, tag, n, requests(4), error
    do step = 0, steps - 1
      tag = mod(step, 1000)
      n = 1 + mod(step, 8)
      if (way == 'blocking') then
        call MPI_Send(sent(1, 1), n, MPI_REAL8, 0, tag, MPI_COMM_WORLD, error)
        call MPI_Send(sent(1, 2), n, MPI_REAL8, 0, tag + 1, MPI_COMM_WORLD, error)
        call MPI_Recv(received(1, 1), n, MPI_REAL8, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
        call MPI_Recv(received(1, 2), n, MPI_REAL8, 0, tag + 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
      else
        call MPI_Irecv(received(1, 1), n, MPI_REAL8, 0, tag, MPI_COMM_WORLD, requests(1), error)
        call MPI_Irecv(received(1, 2), n, MPI_REAL8, 0, tag + 1, MPI_COMM_WORLD, requests(2), error)
        call MPI_Isend(sent(1, 1), n, MPI_REAL8, 0, tag, MPI_COMM_WORLD, requests(3), error)
        call MPI_Isend(sent(1, 2), n, MPI_REAL8, 0, tag + 1, MPI_COMM_WORLD, requests(4), error)
        call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, error)
      end if
    end do
  end subroutine run

  subroutine measured(steps) bind(c)
    use iso_c_binding
    integer(c_int), intent(in) :: steps
    call run(steps)
  end subroutine measured
end module exchanges

program halo
  use exchanges
  implicit none
  character(16) :: text
  integer :: steps, i, error
  call get_command_argument(1, text)
  read (text, *) steps
  call MPI_Init(error)
  do i = 3, command_argument_count()
    call get_command_argument(i, way)
    call run(10)
    call measured(steps)
  end do
  call MPI_Finalize(error)
end program halo
