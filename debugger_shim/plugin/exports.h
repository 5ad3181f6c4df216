/* The functions of a plugin that hosts call, by their names without the interface's prefix. */
#ifndef MPIQ_DEBUGGER_SHIM_PLUGIN_EXPORTS_H
#define MPIQ_DEBUGGER_SHIM_PLUGIN_EXPORTS_H

#include "mpihandles_interface.h"

#define QUEUE_EXPORTS(X)                                                                           \
    X(setup_basic_callbacks)                                                                       \
    X(version_string)                                                                              \
    X(version_compatibility)                                                                       \
    X(dll_taddr_width)                                                                             \
    X(dll_error_string)                                                                            \
    X(setup_image)                                                                                 \
    X(image_has_queues)                                                                            \
    X(destroy_image_info)                                                                          \
    X(setup_process)                                                                               \
    X(process_has_queues)                                                                          \
    X(destroy_process_info)                                                                        \
    X(update_communicator_list)                                                                    \
    X(setup_communicator_iterator)                                                                 \
    X(get_communicator)                                                                            \
    X(get_comm_group)                                                                              \
    X(next_communicator)                                                                           \
    X(setup_operation_iterator)                                                                    \
    X(next_operation)

#define HANDLE_EXPORTS(X)                                                                          \
    X(init_once)                                                                                   \
    X(interface_version_compatibility)                                                             \
    X(init_per_image)                                                                              \
    X(init_per_process)                                                                            \
    X(finalize_per_image)                                                                          \
    X(finalize_per_process)                                                                        \
    X(error_string)                                                                                \
    X(process_query)                                                                               \
    X(process_handle_free)                                                                         \
    X(process_query_problem)                                                                       \
    X(process_query_basic)                                                                         \
    X(process_query_predefined)                                                                    \
    X(process_query_objects)                                                                       \
    X(process_query_fortran)                                                                       \
    X(process_query_progress)                                                                      \
    X(process_query_calls)                                                                         \
    X(process_query_vendor)                                                                        \
    X(process_open_comm)                                                                           \
    X(process_open_request)                                                                        \
    X(process_open_errhandler)                                                                     \
    X(comm_handle_free)                                                                            \
    X(comm_query_basic)                                                                            \
    X(comm_query_procs)                                                                            \
    X(comm_query_topo)                                                                             \
    X(comm_query_attrs)                                                                            \
    X(comm_query_requests)                                                                         \
    X(comm_query_id)                                                                               \
    X(comm_query_dist_graph)                                                                       \
    X(comm_query_errhandler)                                                                       \
    X(comm_query_collective)                                                                       \
    X(comm_query_recent_collectives)                                                               \
    X(comm_query_operations)                                                                       \
    X(comm_query_traffic)                                                                          \
    X(comm_query_history)                                                                          \
    X(comm_query_derived_details)                                                                  \
    X(comm_query_vendor)                                                                           \
    X(request_query)                                                                               \
    X(request_handle_free)                                                                         \
    X(request_query_basic)                                                                         \
    X(request_query_operation)                                                                     \
    X(request_query_origin)                                                                        \
    X(request_query_status)                                                                        \
    X(request_query_generalized)                                                                   \
    X(request_query_vendor)                                                                        \
    X(status_query)                                                                                \
    X(status_handle_free)                                                                          \
    X(status_query_basic)                                                                          \
    X(errhandler_handle_free)                                                                      \
    X(errhandler_query_basic)                                                                      \
    X(errhandler_query_handles)                                                                    \
    X(errhandler_query_callback)                                                                   \
    X(errhandler_query_vendor)

/* These came after the first release of the interface. Each is NULL if the plugin lacks it. */
#define OPTIONAL_HANDLE_EXPORTS(X)                                                                 \
    X(request_query_address)                                                                       \
    X(process_query_freed_requests)                                                                \
    X(comm_query_past_messages)                                                                    \
    X(comm_query_journals)                                                                         \
    X(process_query_summary)

/* Those for the kinds that are read on demand. The first is NULL if the plugin lacks any. */
#define OBJECT_EXPORTS(X)                                                                          \
    X(process_query_kinds)                                                                         \
    X(process_query_capabilities)                                                                  \
    X(process_open_object)                                                                         \
    X(object_query)                                                                                \
    X(object_open_object)                                                                          \
    X(object_handle_free)                                                                          \
    X(object_query_basic)                                                                          \
    X(object_query_name)                                                                           \
    X(object_query_procs)                                                                          \
    X(object_query_vendor)                                                                         \
    X(datatype_query_basic)                                                                        \
    X(datatype_query_contents)                                                                     \
    X(op_query_basic)                                                                              \
    X(info_query_pairs)                                                                            \
    X(window_query_basic)                                                                          \
    X(window_query_locks)                                                                          \
    X(file_query_basic)                                                                            \
    X(session_query_basic)                                                                         \
    X(message_query_basic)

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a member's name. */
struct queue_exports {
#define X(name) __typeof__(mqs_##name) *name;
    QUEUE_EXPORTS(X)
#undef X
};

struct handle_exports {
#define X(name) __typeof__(mpidbg_##name) *name;
    HANDLE_EXPORTS(X)
    OPTIONAL_HANDLE_EXPORTS(X)
    OBJECT_EXPORTS(X)
#undef X
};
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
