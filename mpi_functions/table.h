/* The one table of MPI functions, for the recorder, the stacks and the diagnosis. A function that
 * is not here is opaque: it may wait, for something that mpiq does not follow. Whoever includes
 * this file first defines its four kinds of row:
 *
 *     ONE(name, number of arguments, type, the recorder's handler, members of struct function)
 *     TWO(the same)            a function and its large-count twin, whose name ends in _c
 *     UNWRAPPED(name, type)    a function that the recorder leaves alone
 *     LOCAL_FAMILY(prefix)     every function that begins like this, and has no row, is LOCAL
 *
 * The type says what the function can wait for; mpi_functions/call_types.c defines its words. The
 * members (recorder/calls.h) give the arguments' roles, by positions that count from 1.
 *
 * Two more kinds of row are optional:
 *
 *     ARGUMENTS(name, members of struct argument_positions)    for reading a blocked call's
 *                              arguments from its caller; also for the large-count twin
 *     LARGE(as ONE)            a large-count twin that has more arguments than its function */

#ifndef ARGUMENTS
#define ARGUMENTS(...)
#endif
#ifndef LARGE
#define LARGE(...)
#endif

/* clang-format off */

/* ---- Start and end ---- */
ONE(Init, 2, OPAQUE, record_init)
ONE(Init_thread, 4, OPAQUE, record_init)
ONE(Finalize, 0, FINALIZE, record_finalize)
ONE(Session_init, 3, OPAQUE, record_session_init)
ONE(Session_finalize, 1, OPAQUE, record_session_finalize)
UNWRAPPED(Abort, OPAQUE)
UNWRAPPED(Initialized, LOCAL)
UNWRAPPED(Finalized, LOCAL)
UNWRAPPED(Query_thread, LOCAL)
UNWRAPPED(Is_thread_main, LOCAL)
LOCAL_FAMILY(Session_get_)

/* ---- Point to point ---- */
#define HOT(handler) handler, .hot = true
#define SENDS(blocking, nonblocking, persistent, type, ...)                                        \
    TWO(blocking, 6, type, HOT(record_blocking), .kind = MPIDBG_REQUEST_SEND, __VA_ARGS__)         \
    TWO(nonblocking, 7, LOCAL, HOT(record_nonblocking), .kind = MPIDBG_REQUEST_SEND, __VA_ARGS__)  \
    TWO(persistent, 7, LOCAL, record_persistent, .kind = MPIDBG_REQUEST_SEND, __VA_ARGS__)
TWO(Send, 6, SEND, HOT(record_blocking), .kind = MPIDBG_REQUEST_SEND, .synchronous = "Ssend")
TWO(Isend, 7, LOCAL, HOT(record_nonblocking), .kind = MPIDBG_REQUEST_SEND, .synchronous = "Issend")
TWO(Send_init, 7, LOCAL, record_persistent, .kind = MPIDBG_REQUEST_SEND, .synchronous = "Ssend_init")
SENDS(Ssend, Issend, Ssend_init, SEND, .mode = MPIDBG_OP_INFO_SYNCHRONOUS)
SENDS(Bsend, Ibsend, Bsend_init, LOCAL, .mode = MPIDBG_OP_INFO_BUFFERED)
SENDS(Rsend, Irsend, Rsend_init, SEND, .mode = 0)
TWO(Recv, 7, RECEIVE, HOT(record_blocking), .kind = MPIDBG_REQUEST_RECEIVE)
TWO(Irecv, 7, LOCAL, HOT(record_nonblocking), .kind = MPIDBG_REQUEST_RECEIVE)
TWO(Recv_init, 7, LOCAL, record_persistent, .kind = MPIDBG_REQUEST_RECEIVE)
TWO(Sendrecv, 12, SENDRECV, record_sendrecv)
TWO(Sendrecv_replace, 9, SENDRECV, record_sendrecv)
TWO(Isendrecv, 12, LOCAL, record_isendrecv, .kind = MPIDBG_REQUEST_RECEIVE)
TWO(Isendrecv_replace, 9, LOCAL, record_isendrecv, .kind = MPIDBG_REQUEST_RECEIVE)
ONE(Probe, 4, PROBE, HOT(record_probe), .kind = MPIDBG_CALL_WAIT_ALL)
ONE(Iprobe, 5, POLL, HOT(record_probe), .kind = MPIDBG_CALL_POLL)
ONE(Mprobe, 5, PROBE, HOT(record_probe), .kind = MPIDBG_CALL_WAIT_ALL)
ONE(Improbe, 6, POLL, HOT(record_probe), .kind = MPIDBG_CALL_POLL)
TWO(Mrecv, 5, RECEIVE, record_mrecv, .kind = MPIDBG_CALL_OTHER)
TWO(Imrecv, 5, LOCAL, record_mrecv, .kind = MPIDBG_CALL_POLL)
ONE(Psend_init, 9, LOCAL, record_opaque_request, .kind = MPIDBG_REQUEST_PARTITIONED, .object = 7)
ONE(Precv_init, 9, LOCAL, record_opaque_request, .kind = MPIDBG_REQUEST_PARTITIONED, .object = 7)
ONE(Pready, 2, LOCAL, record_other)
ONE(Pready_range, 3, LOCAL, record_other)
ONE(Pready_list, 3, LOCAL, record_other)
TWO(Buffer_detach, 2, DRAINS_BUFFER, record_other)
#define TO_PEER .count = 2, .destination = 4, .send_tag = 5
#define PROBES .source = 1, .receive_tag = 2, .object = 3
ARGUMENTS(Send, TO_PEER, .object = 6)
ARGUMENTS(Ssend, TO_PEER, .object = 6)
ARGUMENTS(Bsend, TO_PEER, .object = 6)
ARGUMENTS(Rsend, TO_PEER, .object = 6)
ARGUMENTS(Isend, TO_PEER, .object = 6)
ARGUMENTS(Issend, TO_PEER, .object = 6)
ARGUMENTS(Ibsend, TO_PEER, .object = 6)
ARGUMENTS(Irsend, TO_PEER, .object = 6)
ARGUMENTS(Irecv, .count = 2, .source = 4, .receive_tag = 5, .object = 6)
ARGUMENTS(Recv, .count = 2, .source = 4, .receive_tag = 5, .object = 6)
ARGUMENTS(Sendrecv, TO_PEER, .source = 9, .receive_tag = 10, .object = 11)
ARGUMENTS(Sendrecv_replace, TO_PEER, .source = 6, .receive_tag = 7, .object = 8)
ARGUMENTS(Probe, PROBES)
ARGUMENTS(Iprobe, PROBES)
ARGUMENTS(Mprobe, PROBES)
ARGUMENTS(Improbe, PROBES)
UNWRAPPED(Parrived, POLL)
UNWRAPPED(Buffer_attach, LOCAL)
UNWRAPPED(Buffer_iflush, LOCAL)
UNWRAPPED(Comm_attach_buffer, LOCAL)
UNWRAPPED(Comm_iflush_buffer, LOCAL)
UNWRAPPED(Session_attach_buffer, LOCAL)
UNWRAPPED(Session_iflush_buffer, LOCAL)
UNWRAPPED(Buffer_flush, DRAINS_BUFFER)
UNWRAPPED(Comm_detach_buffer, UNORDERED_OPAQUE)
UNWRAPPED(Comm_flush_buffer, UNORDERED_OPAQUE)
UNWRAPPED(Session_detach_buffer, UNORDERED_OPAQUE)
UNWRAPPED(Session_flush_buffer, UNORDERED_OPAQUE)

/* ---- Requests ---- */
ONE(Start, 1, LOCAL, record_start)
ONE(Startall, 2, LOCAL, record_startall)
ONE(Cancel, 1, LOCAL, record_cancel)
ONE(Request_free, 1, LOCAL, record_request_free)
ONE(Grequest_start, 5, LOCAL, record_grequest_start)
ONE(Grequest_complete, 1, LOCAL, record_grequest_complete)
ONE(Wait, 2, WAIT, HOT(record_completion), .kind = COMPLETE_ONE)
ONE(Waitall, 3, WAIT_ALL, HOT(record_completion), .kind = COMPLETE_ALL)
ONE(Waitany, 4, WAIT_ANY, HOT(record_completion), .kind = COMPLETE_ANY)
ONE(Waitsome, 5, WAIT_ANY, HOT(record_completion), .kind = COMPLETE_SOME)
ONE(Test, 3, POLL, HOT(record_completion), .mode = COMPLETION_TESTS, .kind = COMPLETE_ONE)
ONE(Testall, 4, POLL, HOT(record_completion), .mode = COMPLETION_TESTS, .kind = COMPLETE_ALL)
ONE(Testany, 5, POLL, HOT(record_completion), .mode = COMPLETION_TESTS, .kind = COMPLETE_ANY)
ONE(Testsome, 5, POLL, HOT(record_completion), .mode = COMPLETION_TESTS, .kind = COMPLETE_SOME)
#define COMPLETES(verb)                                                                            \
    ARGUMENTS(verb, .requests = 1)                                                                 \
    ARGUMENTS(verb##all, .request_count = 1, .requests = 2)                                        \
    ARGUMENTS(verb##any, .request_count = 1, .requests = 2)                                        \
    ARGUMENTS(verb##some, .request_count = 1, .requests = 2)
COMPLETES(Wait)
COMPLETES(Test)
UNWRAPPED(Request_get_status, POLL)
UNWRAPPED(Request_get_status_all, POLL)
UNWRAPPED(Request_get_status_any, POLL)
UNWRAPPED(Request_get_status_some, POLL)
UNWRAPPED(Test_cancelled, LOCAL)
LOCAL_FAMILY(Status_)

/* ---- Collectives: the blocking, nonblocking and persistent form, with the arguments of each.
 * Setting up a persistent one may wait for the others. Those whose shares differ between
 * members name no count. After the flow comes the form of their data (recorder/calls.h). ---- */
#define AFTER_KIND(kind, ...) __VA_ARGS__
#define ON(n, form) .object = (n), .data = DATA_##form
#define FORMS(ROW, name, nonblocking, n, n1, n2, flow, form, ...)                                  \
    ROW(name, n, COLLECTIVE(flow), record_collective, ON(n, form), __VA_ARGS__)                    \
    ARGUMENTS(name, .object = (n), AFTER_KIND(__VA_ARGS__, ))                                      \
    ROW(nonblocking, n1, STARTS_COLLECTIVE(flow), record_icollective, ON(n, form), __VA_ARGS__)    \
    ROW(name##_init, n2, UNORDERED_OPAQUE, record_collective_init, ON(n, form), __VA_ARGS__)
#define OTHER .kind = MPIQ_OTHER_COLLECTIVE
FORMS(ONE, Barrier, Ibarrier, 1, 2, 3, BARRIER, NONE, .kind = MPIQ_BARRIER)
FORMS(TWO, Bcast, Ibcast, 5, 6, 7, FROM_ROOT, BROADCAST, .kind = MPIQ_BCAST, .root = 4, .count = 2)
FORMS(TWO, Gather, Igather, 8, 9, 10, TO_ROOT, EQUAL, .kind = MPIQ_GATHER, .root = 7, .count = 2, .root_count = 5)
FORMS(TWO, Gatherv, Igatherv, 9, 10, 11, TO_ROOT, RECEIVES_VARY, .kind = MPIQ_GATHERV, .root = 8)
FORMS(TWO, Scatter, Iscatter, 8, 9, 10, FROM_ROOT, EQUAL, .kind = MPIQ_SCATTER, .root = 7, .count = 5, .root_count = 2)
FORMS(TWO, Scatterv, Iscatterv, 9, 10, 11, FROM_ROOT, SENDS_VARY, .kind = MPIQ_SCATTERV, .root = 8)
FORMS(TWO, Allgather, Iallgather, 7, 8, 9, ALL, EQUAL, .kind = MPIQ_ALLGATHER, .count = 5)
FORMS(TWO, Allgatherv, Iallgatherv, 8, 9, 10, UNKNOWN, RECEIVES_VARY, .kind = MPIQ_ALLGATHERV)
FORMS(TWO, Alltoall, Ialltoall, 7, 8, 9, ALL, EQUAL, .kind = MPIQ_ALLTOALL, .count = 5)
FORMS(TWO, Alltoallv, Ialltoallv, 9, 10, 11, UNKNOWN, BOTH_VARY, .kind = MPIQ_ALLTOALLV)
FORMS(TWO, Alltoallw, Ialltoallw, 9, 10, 11, UNKNOWN, EACH_TYPE_VARIES, OTHER)
FORMS(TWO, Reduce, Ireduce, 7, 8, 9, TO_ROOT, REDUCE, .kind = MPIQ_REDUCE, .root = 6, .count = 3)
FORMS(TWO, Allreduce, Iallreduce, 6, 7, 8, ALL, REDUCE, .kind = MPIQ_ALLREDUCE, .count = 3)
FORMS(TWO, Reduce_scatter, Ireduce_scatter, 6, 7, 8, UNKNOWN, REDUCE_SCATTER, .kind = MPIQ_REDUCE_SCATTER)
FORMS(TWO, Reduce_scatter_block, Ireduce_scatter_block, 6, 7, 8, UNKNOWN, REDUCE, .kind = MPIQ_REDUCE_SCATTER, .count = 3)
FORMS(TWO, Scan, Iscan, 6, 7, 8, UNKNOWN, REDUCE, .kind = MPIQ_SCAN, .count = 3)
FORMS(TWO, Exscan, Iexscan, 6, 7, 8, UNKNOWN, REDUCE, OTHER, .count = 3)
FORMS(TWO, Neighbor_allgather, Ineighbor_allgather, 7, 8, 9, UNKNOWN, EQUAL | DATA_OF_NEIGHBOURS, OTHER)
FORMS(TWO, Neighbor_allgatherv, Ineighbor_allgatherv, 8, 9, 10, UNKNOWN, RECEIVES_VARY | DATA_OF_NEIGHBOURS, OTHER)
FORMS(TWO, Neighbor_alltoall, Ineighbor_alltoall, 7, 8, 9, UNKNOWN, EQUAL | DATA_OF_NEIGHBOURS, OTHER)
FORMS(TWO, Neighbor_alltoallv, Ineighbor_alltoallv, 9, 10, 11, UNKNOWN, BOTH_VARY | DATA_OF_NEIGHBOURS, OTHER)
FORMS(TWO, Neighbor_alltoallw, Ineighbor_alltoallw, 9, 10, 11, UNKNOWN, EACH_TYPE_VARIES | DATA_OF_NEIGHBOURS, OTHER)
UNWRAPPED(Reduce_local, LOCAL)
LOCAL_FAMILY(Op_)

/* ---- Communicators ---- */
ONE(Comm_dup, 2, COLLECTIVE(UNKNOWN), record_comm_create, .object = 1, .kind = COMM_DUPLICATE)
ONE(Comm_dup_with_info, 3, COLLECTIVE(UNKNOWN), record_comm_create, .object = 1, .kind = COMM_DUPLICATE)
ONE(Comm_idup, 3, LOCAL, record_comm_idup)
ONE(Comm_idup_with_info, 4, LOCAL, record_comm_idup)
ONE(Comm_create, 3, COLLECTIVE(UNKNOWN), record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Comm_split, 4, COLLECTIVE(BARRIER), record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Comm_split_type, 5, COLLECTIVE(UNKNOWN), record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Cart_create, 6, COLLECTIVE(UNKNOWN), record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Cart_sub, 3, COLLECTIVE(UNKNOWN), record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Graph_create, 6, COLLECTIVE(UNKNOWN), record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Dist_graph_create, 9, COLLECTIVE(UNKNOWN), record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Dist_graph_create_adjacent, 10, COLLECTIVE(UNKNOWN), record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Intercomm_merge, 3, COLLECTIVE(UNKNOWN), record_comm_create, .object = 1, .kind = COMM_SUBSET)
ONE(Comm_spawn, 8, OPAQUE, record_comm_create, .object = 6, .kind = COMM_JOINED, .count = 7)
ONE(Comm_spawn_multiple, 9, OPAQUE, record_comm_create, .object = 7, .kind = COMM_JOINED, .count = 8)
ONE(Comm_accept, 5, OPAQUE, record_intercomm_create, .object = 4)
ONE(Comm_connect, 5, OPAQUE, record_intercomm_create, .object = 4)
ONE(Comm_join, 2, OPAQUE, record_intercomm_create)
ONE(Intercomm_create, 6, TAGGED_COLLECTIVE, record_intercomm_create, .object = 1, .kind = COMM_BRIDGED)
ONE(Comm_create_group, 4, TAGGED_COLLECTIVE, record_comm_create_group)
ONE(Comm_create_from_group, 5, OPAQUE, record_comm_from_groups)
ONE(Intercomm_create_from_groups, 8, OPAQUE, record_comm_from_groups)
ONE(Comm_free, 1, OPAQUE, record_comm_free)
ONE(Comm_disconnect, 1, OPAQUE, record_comm_free)
ONE(Comm_set_info, 2, UNORDERED_OPAQUE, record_other)
ONE(Comm_set_name, 2, LOCAL, record_comm_set_name)
ONE(Comm_set_attr, 3, LOCAL, record_set_attr)
ONE(Attr_put, 3, LOCAL, record_set_attr)
ONE(Comm_delete_attr, 2, LOCAL, record_delete_attr)
ONE(Attr_delete, 2, LOCAL, record_delete_attr)
ARGUMENTS(Comm_dup, .object = 1)
ARGUMENTS(Comm_dup_with_info, .object = 1)
ARGUMENTS(Comm_create, .object = 1)
ARGUMENTS(Comm_create_group, .object = 1)
ARGUMENTS(Comm_split, .object = 1)
ARGUMENTS(Comm_split_type, .object = 1)
ARGUMENTS(Cart_create, .object = 1)
ARGUMENTS(Cart_sub, .object = 1)
ARGUMENTS(Graph_create, .object = 1)
ARGUMENTS(Dist_graph_create, .object = 1)
ARGUMENTS(Dist_graph_create_adjacent, .object = 1)
ARGUMENTS(Intercomm_create, .object = 1)
ARGUMENTS(Intercomm_merge, .object = 1)
UNWRAPPED(Comm_rank, LOCAL)
UNWRAPPED(Comm_size, LOCAL)
UNWRAPPED(Comm_remote_size, LOCAL)
UNWRAPPED(Comm_compare, LOCAL)
UNWRAPPED(Comm_test_inter, LOCAL)
UNWRAPPED(Comm_create_keyval, LOCAL)
UNWRAPPED(Comm_free_keyval, LOCAL)
UNWRAPPED(Keyval_create, LOCAL)
UNWRAPPED(Keyval_free, LOCAL)
UNWRAPPED(Attr_get, LOCAL)
UNWRAPPED(Topo_test, LOCAL)
UNWRAPPED(Dims_create, LOCAL)
UNWRAPPED(Cart_coords, LOCAL)
UNWRAPPED(Cart_get, LOCAL)
UNWRAPPED(Cart_map, LOCAL)
UNWRAPPED(Cart_rank, LOCAL)
UNWRAPPED(Cart_shift, LOCAL)
UNWRAPPED(Cartdim_get, LOCAL)
UNWRAPPED(Graph_get, LOCAL)
UNWRAPPED(Graph_map, LOCAL)
UNWRAPPED(Graph_neighbors, LOCAL)
UNWRAPPED(Graph_neighbors_count, LOCAL)
UNWRAPPED(Graphdims_get, LOCAL)
UNWRAPPED(Dist_graph_neighbors, LOCAL)
UNWRAPPED(Dist_graph_neighbors_count, LOCAL)
LOCAL_FAMILY(Comm_get_)
LOCAL_FAMILY(Group_)
/* These may wait for a server. */
UNWRAPPED(Open_port, UNORDERED_OPAQUE)
UNWRAPPED(Close_port, UNORDERED_OPAQUE)
UNWRAPPED(Publish_name, UNORDERED_OPAQUE)
UNWRAPPED(Unpublish_name, UNORDERED_OPAQUE)
UNWRAPPED(Lookup_name, UNORDERED_OPAQUE)

/* ---- Errors ---- */
#define ERRHANDLERS(prefix, flag, object_kind)                                                     \
    ONE(prefix##_create_errhandler, 2, LOCAL, record_errhandler_create, .kind = (flag))            \
    ONE(prefix##_set_errhandler, 2, LOCAL, record_set_errhandler, .kind = (object_kind))           \
    ONE(prefix##_get_errhandler, 2, LOCAL, record_get_errhandler)
ERRHANDLERS(Comm, MPIDBG_ERRH_INFO_COMMUNICATOR, MPIDBG_OBJECT_COMM)
ERRHANDLERS(Win, MPIDBG_ERRH_INFO_WINDOW, MPIDBG_OBJECT_WINDOW)
ERRHANDLERS(File, MPIDBG_ERRH_INFO_FILE, MPIDBG_OBJECT_FILE)
ONE(Errhandler_create, 2, LOCAL, record_errhandler_create, .kind = MPIDBG_ERRH_INFO_COMMUNICATOR)
ONE(Errhandler_set, 2, LOCAL, record_set_errhandler, .kind = MPIDBG_OBJECT_COMM)
ONE(Errhandler_get, 2, LOCAL, record_get_errhandler)
ONE(Errhandler_free, 1, LOCAL, record_errhandler_free)
ONE(Add_error_class, 1, LOCAL, record_add_error)
ONE(Add_error_code, 2, LOCAL, record_add_error)
UNWRAPPED(Comm_call_errhandler, LOCAL)
UNWRAPPED(Win_call_errhandler, LOCAL)
UNWRAPPED(File_call_errhandler, LOCAL)
UNWRAPPED(Session_call_errhandler, LOCAL)
UNWRAPPED(Session_create_errhandler, LOCAL)
ONE(Session_set_errhandler, 2, LOCAL, record_session_set_errhandler)
UNWRAPPED(Add_error_string, LOCAL)
UNWRAPPED(Error_class, LOCAL)
UNWRAPPED(Error_string, LOCAL)
UNWRAPPED(Address, LOCAL)
UNWRAPPED(Aint_add, LOCAL)
UNWRAPPED(Aint_diff, LOCAL)
UNWRAPPED(Sizeof, LOCAL)
LOCAL_FAMILY(Remove_error_)

/* ---- Datatypes, groups, ops and infos ---- */
#define BUILDS(combiner) record_type_create, .kind = MPIDBG_COMBINER_##combiner
ONE(Type_dup, 2, LOCAL, BUILDS(DUP))
TWO(Type_contiguous, 3, LOCAL, BUILDS(CONTIGUOUS))
TWO(Type_vector, 5, LOCAL, BUILDS(VECTOR))
TWO(Type_create_hvector, 5, LOCAL, BUILDS(HVECTOR))
ONE(Type_hvector, 5, LOCAL, BUILDS(HVECTOR))
TWO(Type_indexed, 5, LOCAL, BUILDS(INDEXED))
TWO(Type_create_hindexed, 5, LOCAL, BUILDS(HINDEXED))
ONE(Type_hindexed, 5, LOCAL, BUILDS(HINDEXED))
TWO(Type_create_indexed_block, 5, LOCAL, BUILDS(INDEXED_BLOCK))
TWO(Type_create_hindexed_block, 5, LOCAL, BUILDS(HINDEXED_BLOCK))
TWO(Type_create_struct, 5, LOCAL, BUILDS(STRUCT))
ONE(Type_struct, 5, LOCAL, BUILDS(STRUCT))
TWO(Type_create_subarray, 7, LOCAL, BUILDS(SUBARRAY))
TWO(Type_create_darray, 10, LOCAL, BUILDS(DARRAY))
TWO(Type_create_resized, 4, LOCAL, BUILDS(RESIZED))
ONE(Type_create_f90_real, 3, LOCAL, BUILDS(F90_REAL))
ONE(Type_create_f90_complex, 3, LOCAL, BUILDS(F90_COMPLEX))
ONE(Type_create_f90_integer, 2, LOCAL, BUILDS(F90_INTEGER))
ONE(Type_commit, 1, LOCAL, record_type_commit)
ONE(Type_free, 1, LOCAL, record_type_free, .kind = MPIDBG_OBJECT_DATATYPE)
ONE(Type_set_name, 2, LOCAL, record_type_set_name)
ONE(Type_set_attr, 3, LOCAL, record_type_set_attr)
ONE(Type_get_contents, 7, LOCAL, record_type_get_contents)
LARGE(Type_get_contents_c, 9, LOCAL, record_type_get_contents)
ONE(Comm_group, 2, LOCAL, record_comm_group)
ONE(Comm_remote_group, 2, LOCAL, record_comm_group, .kind = true)
ONE(Win_get_group, 2, LOCAL, record_group_create)
ONE(File_get_group, 2, LOCAL, record_group_create)
ONE(Group_incl, 4, LOCAL, record_group_create)
ONE(Group_excl, 4, LOCAL, record_group_create)
ONE(Group_range_incl, 4, LOCAL, record_group_create)
ONE(Group_range_excl, 4, LOCAL, record_group_create)
ONE(Group_union, 3, LOCAL, record_group_create)
ONE(Group_intersection, 3, LOCAL, record_group_create)
ONE(Group_difference, 3, LOCAL, record_group_create)
ONE(Group_from_session_pset, 3, LOCAL, record_group_create)
ONE(Group_free, 1, LOCAL, record_object_free, .kind = MPIDBG_OBJECT_GROUP)
TWO(Op_create, 3, LOCAL, record_op_create)
ONE(Op_free, 1, LOCAL, record_object_free, .kind = MPIDBG_OBJECT_OP)
ONE(Info_create, 1, LOCAL, record_info_create)
ONE(Info_dup, 2, LOCAL, record_info_create)
ONE(Comm_get_info, 2, LOCAL, record_info_create)
ONE(Win_get_info, 2, LOCAL, record_info_create)
ONE(File_get_info, 2, LOCAL, record_info_create)
ONE(Session_get_info, 2, LOCAL, record_info_create)
ONE(Session_get_pset_info, 3, LOCAL, record_info_create)
ONE(Info_set, 3, LOCAL, record_info_set)
ONE(Info_delete, 2, LOCAL, record_info_delete)
ONE(Info_free, 1, LOCAL, record_object_free, .kind = MPIDBG_OBJECT_INFO)
LOCAL_FAMILY(Type_)
LOCAL_FAMILY(Pack)
LOCAL_FAMILY(Unpack)

/* ---- Windows ---- */
TWO(Win_create, 6, DERIVED, record_window_create, .object = 5, .kind = MPIDBG_WINDOW_FLAVOR_CREATE)
TWO(Win_allocate, 6, DERIVED, record_window_create, .object = 4, .kind = MPIDBG_WINDOW_FLAVOR_ALLOCATE)
TWO(Win_allocate_shared, 6, DERIVED, record_window_create, .object = 4, .kind = MPIDBG_WINDOW_FLAVOR_SHARED)
ONE(Win_create_dynamic, 3, DERIVED, record_window_create, .object = 2, .kind = MPIDBG_WINDOW_FLAVOR_DYNAMIC)
ONE(Win_free, 1, DERIVED, record_window_free, .sequence = true)
ONE(Win_set_name, 2, LOCAL, record_window_set_name)
ONE(Win_set_info, 2, DERIVED, record_other)
ONE(Win_fence, 2, DERIVED, record_window, .object = 2, .sequence = true, .kind = WINDOW_FENCE)
ONE(Win_post, 3, LOCAL, record_epoch, .object = 3, .kind = EPOCH_POST)
ONE(Win_start, 3, EPOCH, record_epoch, .object = 3, .kind = EPOCH_START)
ONE(Win_complete, 1, EPOCH, record_epoch, .object = 1, .kind = EPOCH_COMPLETE)
ONE(Win_wait, 1, EPOCH, record_epoch, .object = 1, .kind = EPOCH_WAIT)
ONE(Win_test, 2, POLL, record_window_test)
ONE(Win_lock, 4, LOCK, record_window, .object = 4, .root = 2, .kind = WINDOW_LOCK)
ONE(Win_lock_all, 2, LOCK, record_window, .object = 2, .kind = WINDOW_LOCK)
ONE(Win_unlock, 2, LOCK, record_window, .object = 2, .root = 1, .kind = WINDOW_UNLOCK)
ONE(Win_unlock_all, 1, LOCK, record_window, .object = 1, .kind = WINDOW_UNLOCK)
ONE(Win_flush, 2, LOCK, record_window, .object = 2, .root = 1)
ONE(Win_flush_local, 2, LOCK, record_window, .object = 2, .root = 1)
ONE(Win_flush_all, 1, LOCK, record_window, .object = 1)
ONE(Win_flush_local_all, 1, LOCK, record_window, .object = 1)
TWO(Put, 8, LOCAL, record_other)
TWO(Get, 8, LOCAL, record_other)
TWO(Accumulate, 9, LOCAL, record_other)
TWO(Get_accumulate, 12, LOCAL, record_other)
ONE(Fetch_and_op, 7, LOCAL, record_other)
ONE(Compare_and_swap, 7, LOCAL, record_other)
TWO(Rput, 9, LOCAL, record_derived_request, .kind = MPIDBG_REQUEST_WINDOW, .object = 8)
TWO(Rget, 9, LOCAL, record_derived_request, .kind = MPIDBG_REQUEST_WINDOW, .object = 8)
TWO(Raccumulate, 10, LOCAL, record_derived_request, .kind = MPIDBG_REQUEST_WINDOW, .object = 9)
TWO(Rget_accumulate, 13, LOCAL, record_derived_request, .kind = MPIDBG_REQUEST_WINDOW, .object = 12)
ARGUMENTS(Win_create, .object = 5)
ARGUMENTS(Win_allocate, .object = 4)
ARGUMENTS(Win_allocate_shared, .object = 4)
ARGUMENTS(Win_create_dynamic, .object = 2)
UNWRAPPED(Win_attach, LOCAL)
UNWRAPPED(Win_detach, LOCAL)
UNWRAPPED(Win_sync, LOCAL)
UNWRAPPED(Win_shared_query, LOCAL)
UNWRAPPED(Win_create_keyval, LOCAL)
UNWRAPPED(Win_free_keyval, LOCAL)
UNWRAPPED(Win_set_attr, LOCAL)
UNWRAPPED(Win_delete_attr, LOCAL)
LOCAL_FAMILY(Win_get_)

/* ---- Files ---- */
#define OF_FILE .kind = MPIDBG_REQUEST_FILE, .object = 1
#define FILE_REQUEST record_derived_request, OF_FILE
#define MOVES(way) record_file_move, .mode = FILE_MOVE_##way
#define ACCESS(verb)                                                                               \
    TWO(File_##verb, 5, LOCAL, MOVES(ALONE))                                                       \
    TWO(File_##verb##_at, 6, LOCAL, record_other)                                                  \
    TWO(File_##verb##_shared, 5, LOCAL, record_other)                                              \
    TWO(File_##verb##_all, 5, DERIVED, MOVES(TOGETHER), .sequence = true)                          \
    TWO(File_##verb##_at_all, 6, DERIVED_AS(File_##verb##_all), record_file, .sequence = true)     \
    TWO(File_##verb##_ordered, 5, DERIVED, record_file, .sequence = true)                          \
    TWO(File_##verb##_all_begin, 4, DERIVED, MOVES(TOGETHER), .sequence = true)                    \
    TWO(File_##verb##_at_all_begin, 5, DERIVED_AS(File_##verb##_all_begin), record_file, .sequence = true) \
    TWO(File_##verb##_ordered_begin, 4, DERIVED, record_file, .sequence = true)                    \
    ONE(File_##verb##_all_end, 3, DERIVED, MOVES(TOGETHER), .sequence = true)                      \
    ONE(File_##verb##_at_all_end, 3, DERIVED_AS(File_##verb##_all_end), record_file, .sequence = true) \
    ONE(File_##verb##_ordered_end, 3, DERIVED, record_file, .sequence = true)                      \
    TWO(File_i##verb, 5, LOCAL, MOVES(BY_REQUEST), OF_FILE)                                        \
    TWO(File_i##verb##_at, 6, LOCAL, FILE_REQUEST)                                                 \
    TWO(File_i##verb##_shared, 5, LOCAL, FILE_REQUEST)                                             \
    TWO(File_i##verb##_all, 5, LOCAL, MOVES(BY_REQUEST), OF_FILE, .sequence = true)                \
    TWO(File_i##verb##_at_all, 6, LOCAL, FILE_REQUEST, .sequence = true)
ONE(File_open, 5, DERIVED, record_file_open, .object = 1)
ONE(File_close, 1, DERIVED, record_file_close, .sequence = true)
ONE(File_set_size, 2, DERIVED, record_file, .sequence = true)
ONE(File_preallocate, 2, DERIVED, record_file, .sequence = true)
ONE(File_set_info, 2, DERIVED, record_file, .sequence = true)
ONE(File_set_view, 6, DERIVED, record_file_set_view, .sequence = true)
ONE(File_set_atomicity, 2, DERIVED, record_file_set_atomicity, .sequence = true)
ONE(File_sync, 1, DERIVED, record_file, .sequence = true)
ONE(File_seek_shared, 3, DERIVED, record_file, .sequence = true)
ACCESS(read)
ACCESS(write)
ARGUMENTS(File_open, .object = 1)
ONE(File_seek, 3, LOCAL, MOVES(BY_SEEK))
ONE(File_get_view, 5, LOCAL, record_file_get_view)
UNWRAPPED(File_delete, LOCAL)
UNWRAPPED(Register_datarep, LOCAL)
LOCAL_FAMILY(File_get_)

/* ---- The rest of the local functions ---- */
UNWRAPPED(Wtime, LOCAL)
UNWRAPPED(Wtick, LOCAL)
UNWRAPPED(Alloc_mem, LOCAL)
UNWRAPPED(Free_mem, LOCAL)
UNWRAPPED(Pcontrol, LOCAL)
UNWRAPPED(F_sync_reg, LOCAL)
UNWRAPPED(Get_count, LOCAL)
LOCAL_FAMILY(Get_elements)
UNWRAPPED(Get_address, LOCAL)
UNWRAPPED(Get_version, LOCAL)
UNWRAPPED(Get_library_version, LOCAL)
UNWRAPPED(Get_processor_name, LOCAL)
UNWRAPPED(Get_hw_resource_info, LOCAL)
LOCAL_FAMILY(Info_)
LOCAL_FAMILY(T_)
#define CONVERSIONS(object) UNWRAPPED(object##_c2f, LOCAL) UNWRAPPED(object##_f2c, LOCAL)
CONVERSIONS(Comm)
CONVERSIONS(Errhandler)
CONVERSIONS(File)
CONVERSIONS(Message)
CONVERSIONS(Request)
CONVERSIONS(Session)
CONVERSIONS(Win)

/* clang-format on */
