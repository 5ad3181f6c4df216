/* The table of wrapped functions, from which wrappers.c makes the wrappers. A row is
 *     ONE(name, number of arguments, handler, members of struct function)
 * and TWO stands for a function and its large-count twin. Positions of arguments count from 1. */

/* clang-format off */

/* ---- Start and end ---- */
ONE(Init, 2, record_init)
ONE(Init_thread, 4, record_init)
ONE(Finalize, 0, record_finalize)
ONE(Session_init, 3, record_session_init)
ONE(Session_finalize, 1, record_session_finalize)

/* ---- Point to point ---- */
#define SENDS(blocking, nonblocking, persistent, ...)                                              \
    TWO(blocking, 6, record_blocking, .repeats = true, .kind = MPIDBG_REQUEST_SEND, __VA_ARGS__)   \
    TWO(nonblocking, 7, record_nonblocking, .kind = MPIDBG_REQUEST_SEND, __VA_ARGS__)              \
    TWO(persistent, 7, record_persistent, .kind = MPIDBG_REQUEST_SEND, __VA_ARGS__)
TWO(Send, 6, record_blocking, .repeats = true, .kind = MPIDBG_REQUEST_SEND, .synchronous = "Ssend")
TWO(Isend, 7, record_nonblocking, .kind = MPIDBG_REQUEST_SEND, .synchronous = "Issend")
TWO(Send_init, 7, record_persistent, .kind = MPIDBG_REQUEST_SEND, .synchronous = "Ssend_init")
SENDS(Ssend, Issend, Ssend_init, .mode = MPIDBG_OP_INFO_SYNCHRONOUS)
SENDS(Bsend, Ibsend, Bsend_init, .mode = MPIDBG_OP_INFO_BUFFERED)
SENDS(Rsend, Irsend, Rsend_init, .mode = 0)
TWO(Recv, 7, record_blocking, .repeats = true, .kind = MPIDBG_REQUEST_RECEIVE)
TWO(Irecv, 7, record_nonblocking, .kind = MPIDBG_REQUEST_RECEIVE)
TWO(Recv_init, 7, record_persistent, .kind = MPIDBG_REQUEST_RECEIVE)
TWO(Sendrecv, 12, record_sendrecv)
TWO(Sendrecv_replace, 9, record_sendrecv)
TWO(Isendrecv, 12, record_isendrecv, .kind = MPIDBG_REQUEST_RECEIVE)
TWO(Isendrecv_replace, 9, record_isendrecv, .kind = MPIDBG_REQUEST_RECEIVE)
ONE(Probe, 4, record_probe, .kind = MPIDBG_CALL_WAIT_ALL)
ONE(Iprobe, 5, record_probe, .kind = MPIDBG_CALL_POLL)
ONE(Mprobe, 5, record_probe, .kind = MPIDBG_CALL_WAIT_ALL)
ONE(Improbe, 6, record_probe, .kind = MPIDBG_CALL_POLL)
TWO(Mrecv, 5, record_mrecv, .kind = MPIDBG_CALL_OTHER)
TWO(Imrecv, 5, record_mrecv, .kind = MPIDBG_CALL_POLL)
ONE(Psend_init, 9, record_opaque_request, .kind = MPIDBG_REQUEST_PARTITIONED, .object = 7)
ONE(Precv_init, 9, record_opaque_request, .kind = MPIDBG_REQUEST_PARTITIONED, .object = 7)
ONE(Pready, 2, record_other)
ONE(Pready_range, 3, record_other)
ONE(Pready_list, 3, record_other)
TWO(Buffer_detach, 2, record_other)

/* ---- Requests ---- */
ONE(Start, 1, record_start)
ONE(Startall, 2, record_startall)
ONE(Cancel, 1, record_cancel)
ONE(Request_free, 1, record_request_free)
ONE(Grequest_start, 5, record_grequest_start)
ONE(Grequest_complete, 1, record_grequest_complete)
ONE(Wait, 2, record_wait, .kind = COMPLETE_ONE)
ONE(Waitall, 3, record_wait, .kind = COMPLETE_ALL)
ONE(Waitany, 4, record_wait, .kind = COMPLETE_ANY)
ONE(Waitsome, 5, record_wait, .kind = COMPLETE_SOME)
ONE(Test, 3, record_test, .kind = COMPLETE_ONE)
ONE(Testall, 4, record_test, .kind = COMPLETE_ALL)
ONE(Testany, 5, record_test, .kind = COMPLETE_ANY)
ONE(Testsome, 5, record_test, .kind = COMPLETE_SOME)

/* ---- Collectives: the blocking, nonblocking and persistent form, with the arguments of each.
 * Those whose shares differ between members name no count. ---- */
#define FORMS(ROW, name, nonblocking, n, n1, n2, ...)                                              \
    ROW(name, n, record_collective, .object = (n), __VA_ARGS__)                                    \
    ROW(nonblocking, n1, record_icollective, .object = (n), __VA_ARGS__)                           \
    ROW(name##_init, n2, record_collective_init, .object = (n), __VA_ARGS__)
#define OTHER .kind = MPIQ_OTHER_COLLECTIVE
FORMS(ONE, Barrier, Ibarrier, 1, 2, 3, .kind = MPIQ_BARRIER)
FORMS(TWO, Bcast, Ibcast, 5, 6, 7, .kind = MPIQ_BCAST, .root = 4, .count = 2)
FORMS(TWO, Gather, Igather, 8, 9, 10, .kind = MPIQ_GATHER, .root = 7, .count = 2, .root_count = 5)
FORMS(TWO, Gatherv, Igatherv, 9, 10, 11, .kind = MPIQ_GATHERV, .root = 8)
FORMS(TWO, Scatter, Iscatter, 8, 9, 10, .kind = MPIQ_SCATTER, .root = 7, .count = 5, .root_count = 2)
FORMS(TWO, Scatterv, Iscatterv, 9, 10, 11, .kind = MPIQ_SCATTERV, .root = 8)
FORMS(TWO, Allgather, Iallgather, 7, 8, 9, .kind = MPIQ_ALLGATHER, .count = 5)
FORMS(TWO, Allgatherv, Iallgatherv, 8, 9, 10, .kind = MPIQ_ALLGATHERV)
FORMS(TWO, Alltoall, Ialltoall, 7, 8, 9, .kind = MPIQ_ALLTOALL, .count = 5)
FORMS(TWO, Alltoallv, Ialltoallv, 9, 10, 11, .kind = MPIQ_ALLTOALLV)
FORMS(TWO, Alltoallw, Ialltoallw, 9, 10, 11, OTHER)
FORMS(TWO, Reduce, Ireduce, 7, 8, 9, .kind = MPIQ_REDUCE, .root = 6, .count = 3)
FORMS(TWO, Allreduce, Iallreduce, 6, 7, 8, .kind = MPIQ_ALLREDUCE, .count = 3)
FORMS(TWO, Reduce_scatter, Ireduce_scatter, 6, 7, 8, .kind = MPIQ_REDUCE_SCATTER)
FORMS(TWO, Reduce_scatter_block, Ireduce_scatter_block, 6, 7, 8, .kind = MPIQ_REDUCE_SCATTER, .count = 3)
FORMS(TWO, Scan, Iscan, 6, 7, 8, .kind = MPIQ_SCAN, .count = 3)
FORMS(TWO, Exscan, Iexscan, 6, 7, 8, OTHER, .count = 3)
FORMS(TWO, Neighbor_allgather, Ineighbor_allgather, 7, 8, 9, OTHER)
FORMS(TWO, Neighbor_allgatherv, Ineighbor_allgatherv, 8, 9, 10, OTHER)
FORMS(TWO, Neighbor_alltoall, Ineighbor_alltoall, 7, 8, 9, OTHER)
FORMS(TWO, Neighbor_alltoallv, Ineighbor_alltoallv, 9, 10, 11, OTHER)
FORMS(TWO, Neighbor_alltoallw, Ineighbor_alltoallw, 9, 10, 11, OTHER)

/* ---- Communicators ---- */
ONE(Comm_dup, 2, record_comm_create, .object = 1, .kind = COMM_DUPLICATE)
ONE(Comm_dup_with_info, 3, record_comm_create, .object = 1, .kind = COMM_DUPLICATE)
ONE(Comm_idup, 3, record_comm_idup)
ONE(Comm_idup_with_info, 4, record_comm_idup)
ONE(Comm_create, 3, record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Comm_split, 4, record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Comm_split_type, 5, record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Cart_create, 6, record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Cart_sub, 3, record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Graph_create, 6, record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Dist_graph_create, 9, record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Dist_graph_create_adjacent, 10, record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Intercomm_merge, 3, record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Comm_spawn, 8, record_comm_create, .object = 6, .kind = COMM_JOINED, .count = 7)
ONE(Comm_spawn_multiple, 9, record_comm_create, .object = 7, .kind = COMM_JOINED, .count = 8)
ONE(Comm_accept, 5, record_intercomm_create, .object = 4)
ONE(Comm_connect, 5, record_intercomm_create, .object = 4)
ONE(Comm_join, 2, record_intercomm_create)
ONE(Intercomm_create, 6, record_intercomm_create, .object = 1)
ONE(Comm_create_group, 4, record_comm_create_group)
ONE(Comm_create_from_group, 5, record_comm_from_groups)
ONE(Intercomm_create_from_groups, 8, record_comm_from_groups)
ONE(Comm_free, 1, record_comm_free)
ONE(Comm_disconnect, 1, record_comm_free)
ONE(Comm_set_info, 2, record_other)
ONE(Comm_set_name, 2, record_comm_set_name)
ONE(Comm_set_attr, 3, record_set_attr)
ONE(Attr_put, 3, record_set_attr)
ONE(Comm_delete_attr, 2, record_delete_attr)
ONE(Attr_delete, 2, record_delete_attr)

/* ---- Errors and datatypes ---- */
#define ERRHANDLERS(prefix, flag, object_kind)                                                     \
    ONE(prefix##_create_errhandler, 2, record_errhandler_create, .kind = (flag))                   \
    ONE(prefix##_set_errhandler, 2, record_set_errhandler, .kind = (object_kind))                  \
    ONE(prefix##_get_errhandler, 2, record_get_errhandler)
ERRHANDLERS(Comm, MPIDBG_ERRH_INFO_COMMUNICATOR, MPIDBG_OBJECT_COMM)
ERRHANDLERS(Win, MPIDBG_ERRH_INFO_WINDOW, MPIDBG_OBJECT_WINDOW)
ERRHANDLERS(File, MPIDBG_ERRH_INFO_FILE, MPIDBG_OBJECT_FILE)
ONE(Errhandler_create, 2, record_errhandler_create, .kind = MPIDBG_ERRH_INFO_COMMUNICATOR)
ONE(Errhandler_set, 2, record_set_errhandler, .kind = MPIDBG_OBJECT_COMM)
ONE(Errhandler_get, 2, record_get_errhandler)
ONE(Errhandler_free, 1, record_errhandler_free)
ONE(Add_error_class, 1, record_add_error)
ONE(Add_error_code, 2, record_add_error)
ONE(Type_free, 1, record_type_change)
ONE(Type_set_name, 2, record_type_change)

/* ---- Windows ---- */
TWO(Win_create, 6, record_window_create, .object = 5)
TWO(Win_allocate, 6, record_window_create, .object = 4)
TWO(Win_allocate_shared, 6, record_window_create, .object = 4)
ONE(Win_create_dynamic, 3, record_window_create, .object = 2)
ONE(Win_free, 1, record_window_free, .sequence = true)
ONE(Win_set_name, 2, record_window_set_name)
ONE(Win_set_info, 2, record_other)
ONE(Win_fence, 2, record_window, .object = 2, .sequence = true)
ONE(Win_post, 3, record_other)
ONE(Win_start, 3, record_window, .object = 3)
ONE(Win_complete, 1, record_window, .object = 1)
ONE(Win_wait, 1, record_window, .object = 1)
ONE(Win_lock, 4, record_window, .object = 4, .root = 2, .kind = WINDOW_LOCK)
ONE(Win_lock_all, 2, record_window, .object = 2, .kind = WINDOW_LOCK)
ONE(Win_unlock, 2, record_window, .object = 2, .root = 1, .kind = WINDOW_UNLOCK)
ONE(Win_unlock_all, 1, record_window, .object = 1, .kind = WINDOW_UNLOCK)
ONE(Win_flush, 2, record_window, .object = 2, .root = 1)
ONE(Win_flush_local, 2, record_window, .object = 2, .root = 1)
ONE(Win_flush_all, 1, record_window, .object = 1)
ONE(Win_flush_local_all, 1, record_window, .object = 1)
TWO(Put, 8, record_other)
TWO(Get, 8, record_other)
TWO(Accumulate, 9, record_other)
TWO(Get_accumulate, 12, record_other)
ONE(Fetch_and_op, 7, record_other)
ONE(Compare_and_swap, 7, record_other)
TWO(Rput, 9, record_derived_request, .kind = MPIDBG_REQUEST_WINDOW, .object = 8)
TWO(Rget, 9, record_derived_request, .kind = MPIDBG_REQUEST_WINDOW, .object = 8)
TWO(Raccumulate, 10, record_derived_request, .kind = MPIDBG_REQUEST_WINDOW, .object = 9)
TWO(Rget_accumulate, 13, record_derived_request, .kind = MPIDBG_REQUEST_WINDOW, .object = 12)

/* ---- Files ---- */
#define FILE_REQUEST record_derived_request, .kind = MPIDBG_REQUEST_FILE, .object = 1
#define ACCESS(verb)                                                                               \
    TWO(File_##verb, 5, record_other)                                                              \
    TWO(File_##verb##_at, 6, record_other)                                                         \
    TWO(File_##verb##_shared, 5, record_other)                                                     \
    TWO(File_##verb##_all, 5, record_file, .sequence = true)                                       \
    TWO(File_##verb##_at_all, 6, record_file, .sequence = true)                                    \
    TWO(File_##verb##_ordered, 5, record_file, .sequence = true)                                   \
    TWO(File_##verb##_all_begin, 4, record_file, .sequence = true)                                 \
    TWO(File_##verb##_at_all_begin, 5, record_file, .sequence = true)                              \
    TWO(File_##verb##_ordered_begin, 4, record_file, .sequence = true)                             \
    ONE(File_##verb##_all_end, 3, record_file, .sequence = true)                                   \
    ONE(File_##verb##_at_all_end, 3, record_file, .sequence = true)                                \
    ONE(File_##verb##_ordered_end, 3, record_file, .sequence = true)                               \
    TWO(File_i##verb, 5, FILE_REQUEST)                                                             \
    TWO(File_i##verb##_at, 6, FILE_REQUEST)                                                        \
    TWO(File_i##verb##_shared, 5, FILE_REQUEST)                                                    \
    TWO(File_i##verb##_all, 5, FILE_REQUEST, .sequence = true)                                     \
    TWO(File_i##verb##_at_all, 6, FILE_REQUEST, .sequence = true)
ONE(File_open, 5, record_file_open, .object = 1)
ONE(File_close, 1, record_file_close, .sequence = true)
ONE(File_set_size, 2, record_file, .sequence = true)
ONE(File_preallocate, 2, record_file, .sequence = true)
ONE(File_set_info, 2, record_file, .sequence = true)
ONE(File_set_view, 6, record_file, .sequence = true)
ONE(File_set_atomicity, 2, record_file, .sequence = true)
ONE(File_sync, 1, record_file, .sequence = true)
ONE(File_seek_shared, 3, record_file, .sequence = true)
ACCESS(read)
ACCESS(write)

/* clang-format on */
