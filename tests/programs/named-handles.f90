! Hangs in a receive on a communicator named "ring", held as both sorts of Fortran handle.
! It holds a handle of most other kinds too. They are volatile since some wrappers always optimise.
program named_handles
  use mpi_f08
  use, intrinsic :: iso_c_binding, only: c_ptr
  implicit none
  type(MPI_Comm), volatile :: ring
  type(MPI_Datatype), volatile :: column, basic
  type(MPI_Group), volatile :: members
  type(MPI_Op), volatile :: total
  type(MPI_Info), volatile :: hints
  type(MPI_Win), volatile :: halo
  type(MPI_File), volatile :: input
  type(MPI_Message), volatile :: none
  integer, volatile :: plain, plain_column, value
  type(c_ptr) :: cells

  call MPI_Init()
  call MPI_Comm_dup(MPI_COMM_WORLD, ring)
  call MPI_Comm_set_name(ring, "ring")
  plain = ring%MPI_VAL
  call MPI_Type_vector(4, 2, 8, MPI_INTEGER, column)
  plain_column = column%MPI_VAL
  basic = MPI_DOUBLE_PRECISION
  total = MPI_SUM
  none = MPI_MESSAGE_NULL
  call MPI_Comm_group(ring, members)
  call MPI_Info_create(hints)
  call MPI_Info_set(hints, "colour", "red")
  call MPI_Win_allocate(16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, ring, cells, halo)
  call MPI_Win_set_name(halo, "halo")
  call MPI_File_open(MPI_COMM_SELF, "input", MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, input)
  call MPI_Recv(value, 1, MPI_INTEGER, 0, 5, ring, MPI_STATUS_IGNORE)
  call MPI_Finalize()
end program
