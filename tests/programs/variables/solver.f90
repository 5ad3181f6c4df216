! Says what its variables hold, as say.h does, and hangs in a receive.
module grids
  use mpi_f08
  implicit none
  integer, parameter :: halo_width = 3
  type :: shape
    integer :: corners = 4
  end type
  type, extends(shape) :: grid
    integer :: n(2)
    real(8), allocatable :: u(:, :)
    type(grid), pointer :: coarser => null()
    type(MPI_Comm) :: comm
  end type
  integer :: rank, sweeps = 7, plain_comm
  integer, allocatable :: counts(:), unused(:)
  character(len=12) :: title = "heat"
  logical :: converged = .true.
  complex :: wave = (1.5, -2.0)
  real(16) :: precise = 0.375_16
contains
  subroutine say(claim, expression, value)
    character(*), intent(in) :: claim, expression, value
    print '(i0, 6a)', rank, "|", claim, "|", expression, "|", trim(value)
  end subroutine

  subroutine say_integers(claim, expression, values)
    character(*), intent(in) :: claim, expression
    integer, intent(in) :: values(:)
    character(80) :: text
    write (text, '(*(i0, :, 1x))') values
    call say(claim, expression, text)
  end subroutine
end module

module timers
  implicit none
  integer :: sweeps = 8, ticks = 9
end module

module solvers
  use grids
  implicit none
contains
  subroutine relax(g, step, strided, m, fixed, label, absent)
    use timers, only: clock => ticks
    class(grid), intent(inout) :: g
    integer, intent(in) :: step, strided(:), m, fixed(m, 2)
    character(*), intent(in) :: label
    integer, intent(in), optional :: absent
    integer :: token, total
    common /totals/ token, total
    total = 60 + rank
    call say_integers("kept", "total", [total])
    call say_integers("kept", "step", [step])
    call say_integers("kept", "clock", [clock])
    call say_integers("kept", "g%n(2)", [g%n(2)])
    call say_integers("kept", "G%Corners", [g%corners])
    call say_integers("maybe", "strided", strided)
    call say_integers("maybe", "fixed(2,2)", [fixed(2, 2)])
    call say("maybe", "label", label)
    call say("kept", "g%u(0,2)", "2.5")
    call say("kept", "g%u(1,:)", "1.5 3.5 5.5")
    call say("kept", "g%coarser", "not allocated or associated")
    call say("maybe", "absent", "not present")
    print '(a)', "ready"
    flush (6)
    call MPI_Recv(token, 1, MPI_INTEGER, rank, 5, g%comm, MPI_STATUS_IGNORE)
    print *, step, g%n, present(absent)
  end subroutine
end module

program heat
  use solvers
  implicit none
  type(grid) :: fine
  integer :: table(-1:1, 2), i
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_dup(MPI_COMM_WORLD, fine%comm)
  call MPI_Comm_set_name(fine%comm, "halo")
  plain_comm = fine%comm%MPI_VAL
  fine%n = [2, 3 + rank]
  allocate (fine%u(0:1, 3), counts(2:4))
  fine%u = reshape([(i + 0.5d0, i=0, 5)], [2, 3])
  table = reshape([(10*i + rank, i=1, 6)], [3, 2])
  counts = [5, 6, 7 + rank]
  call say_integers("kept", "sweeps", [sweeps])
  call say_integers("kept", "timers::sweeps", [8])
  call say_integers("kept", "halo_width", [halo_width])
  call say_integers("kept", "counts", counts)
  call say_integers("kept", "counts(3:)", counts(3:))
  call say_integers("kept", "counts(halo_width+1)", [counts(halo_width + 1)])
  call say_integers("kept", "table(-1,2)", [table(-1, 2)])
  call say_integers("kept", "table", [transpose(table)])
  call say("kept", "unused", "not allocated")
  call say("kept", "title", title)
  call say("kept", "converged", ".true.")
  call say("kept", "wave", "(1.5, -2)")
  call say("kept", "precise", "0.375")
  call relax(fine, 4170 + rank, table(0, :), 3, table, "first sweep")
end program
