! The Fortran twin of blocked.c. Define MPIF_H, USE_MPI or USE_MPI_F08. Handles are printed as
! Fortran has them.
#ifdef USE_MPI_F08
#define COMM type(MPI_Comm)
#define REQUEST type(MPI_Request)
#define VALUE_OF(handle) handle%MPI_VAL
#else
#define COMM integer
#define REQUEST integer
#define VALUE_OF(handle) handle
#endif

module cases
#if defined(USE_MPI_F08)
    use mpi_f08
#elif defined(USE_MPI)
    use mpi
#endif
    use iso_c_binding, only: c_int
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif
    integer :: buffer(16), other(16), peer
    COMM :: comms(3)

    interface
        integer(c_int) function gettid() bind(c)
            import
        end function
    end interface

contains

    subroutine passes(text, first, second)
        character(*), intent(in) :: text
        integer, intent(in) :: first
        integer, intent(in), optional :: second
        !$omp critical
        if (present(second)) then
            print '(a, i0, 1x, a, i0, a, i0)', 'passes ', gettid(), text, first, ',', second
        else
            print '(a, i0, 1x, a, i0)', 'passes ', gettid(), text, first
        end if
        flush (6)
        !$omp end critical
    end subroutine

    subroutine literals()
        integer :: error
        call passes('literals MPI_Recv source=any receive_tag=7 count=3 on_world=1 communicator=', &
                    VALUE_OF(MPI_COMM_WORLD))
        call MPI_Recv(buffer, 3, MPI_INTEGER, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &
                      MPI_STATUS_IGNORE, error)
    end subroutine

    subroutine exchange()
        integer :: error
        call passes('exchange MPI_Sendrecv destination=null send_tag=41 source=1 ' // &
                    'receive_tag=any count=2 communicator=', VALUE_OF(comms(1)))
        call MPI_Sendrecv(other, 2, MPI_INTEGER, MPI_PROC_NULL, peer + 40, buffer, 5, MPI_INTEGER, &
                          peer, MPI_ANY_TAG, comms(1), MPI_STATUS_IGNORE, error)
    end subroutine

    subroutine wait_for_all()
        REQUEST :: requests(3)
        integer :: error
        requests(2) = MPI_REQUEST_NULL
        call MPI_Irecv(buffer, 1, MPI_INTEGER, 1, 0, comms(2), requests(1), error)
        call MPI_Irecv(other, 1, MPI_INTEGER, 1, 1, comms(2), requests(3), error)
        call passes('wait_for_all MPI_Waitall requests=', VALUE_OF(requests(1)), &
                    VALUE_OF(requests(3)))
        call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, error)
    end subroutine

    subroutine broadcast()
        integer :: error
        call passes('broadcast MPI_Bcast root=1 count=9 communicator=', VALUE_OF(comms(3)))
        call MPI_Bcast(buffer, 9, MPI_INTEGER, peer, comms(3), error)
    end subroutine
end module

program blocked
    use cases
    use omp_lib
    implicit none
    integer :: provided, rank, i, error

    call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided, error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    peer = 1 - rank
    do i = 1, size(comms)
        call MPI_Comm_dup(MPI_COMM_WORLD, comms(i), error)
    end do
    if (rank /= 0) call sleep(1000)
    print '(a)', 'cases 4'
    !$omp parallel num_threads(4)
    if (omp_get_thread_num() == 0) call literals()
    if (omp_get_thread_num() == 1) call exchange()
    if (omp_get_thread_num() == 2) call wait_for_all()
    if (omp_get_thread_num() == 3) call broadcast()
    !$omp end parallel
end program
