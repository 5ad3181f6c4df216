/* The records and members that debuggers read. The registry makes its layout table from this list,
 * and the reader its needs. The names are part of the format: a later one is only ever added, and
 * the reader must then take it as optional. */
#ifndef MPIQ_REGISTRY_MEMBERS_H
#define MPIQ_REGISTRY_MEMBERS_H

/* clang-format off */
#define REGISTRY_RECORDS(RECORD, M)                                                                \
    RECORD(link, M(link, next) M(link, list))                                                      \
    RECORD(list, M(list, first))                                                                   \
    RECORD(generalized, M(generalized, query_function) M(generalized, free_function)               \
           M(generalized, cancel_function) M(generalized, extra_state))                            \
    RECORD(request, M(request, comm) M(request, buffer) M(request, datatype) M(request, origin)    \
           M(request, call_site) M(request, generalized) M(request, vendor) M(request, handle)     \
           M(request, bytes) M(request, count) M(request, sequence) M(request, peer)               \
           M(request, tag) M(request, kind) M(request, state) M(request, flags)                    \
           M(request, operation_flags) M(request, fortran_handle) M(request, error)                \
           M(request, actual_peer) M(request, actual_tag) M(request, actual_bytes))                \
    RECORD(errhandler, M(errhandler, name) M(errhandler, vendor) M(errhandler, handle)             \
           M(errhandler, callback) M(errhandler, fortran_handle) M(errhandler, flags))             \
    RECORD(group, M(group, ranks) M(group, size) M(group, first) M(group, stride))                 \
    RECORD(ints, M(ints, items) M(ints, count))                                                    \
    RECORD(topology, M(topology, dims) M(topology, periods) M(topology, index) M(topology, edges)  \
           M(topology, sources) M(topology, source_weights) M(topology, destinations)              \
           M(topology, destination_weights))                                                       \
    RECORD(attribute, M(attribute, name) M(attribute, value) M(attribute, keyval)                  \
           M(attribute, is_integer))                                                               \
    RECORD(derived, M(derived, handle) M(derived, errhandler) M(derived, id)                       \
           M(derived, collectives) M(derived, kind) M(derived, lock) M(derived, lock_target)       \
           M(derived, name))                                                                       \
    RECORD(traffic, M(traffic, sent) M(traffic, taken) M(traffic, sent_digest)                     \
           M(traffic, received_digest))                                                            \
    RECORD(message, M(message, sequence) M(message, bytes) M(message, call_site) M(message, peer)  \
           M(message, tag))                                                                        \
    RECORD(history, M(history, messages) M(history, count))                                        \
    RECORD(collective, M(collective, name) M(collective, root))                                    \
    RECORD(comm, M(comm, sends) M(comm, receives) M(comm, unexpected) M(comm, handle)              \
           M(comm, traffic) M(comm, sent) M(comm, received) M(comm, group) M(comm, remote_group)   \
           M(comm, id) M(comm, errhandler) M(comm, rank) M(comm, fortran_handle) M(comm, flags)    \
           M(comm, unknown) M(comm, attributes) M(comm, derived) M(comm, vendor)                   \
           M(comm, collectives) M(comm, recent_collectives)                                        \
           M(comm, collective_calls) M(comm, collectives_active) M(comm, topology) M(comm, name))  \
    RECORD(call, M(call, name) M(call, call_site) M(call, comm) M(call, object) M(call, requests)  \
           M(call, request_count) M(call, kind) M(call, sequence) M(call, bytes) M(call, root))    \
    RECORD(thread, M(thread, call) M(thread, stack_address) M(thread, id))                         \
    RECORD(predefined, M(predefined, name) M(predefined, handle) M(predefined, kind)               \
           M(predefined, fortran_handle))                                                          \
    RECORD(status_member, M(status_member, offset) M(status_member, size) M(status_member, shift)  \
           M(status_member, bits))                                                                 \
    RECORD(status_layout, M(status_layout, source) M(status_layout, tag) M(status_layout, error)   \
           M(status_layout, cancelled) M(status_layout, bytes) M(status_layout, bytes_high)        \
           M(status_layout, ignore) M(status_layout, size) M(status_layout, any_source)            \
           M(status_layout, any_tag) M(status_layout, proc_null))                                  \
    RECORD(registry, M(registry, progress) M(registry, changing) M(registry, phase)                \
           M(registry, flags) M(registry, world_rank) M(registry, world_size) M(registry, foreign) \
           M(registry, capabilities) M(registry, predefined_count) M(registry, predefined)         \
           M(registry, vendor) M(registry, comms) M(registry, requests) M(registry, errhandlers)   \
           M(registry, threads) M(registry, status) M(registry, runtime))

/* The runtimes of the first release lack these. A runtime has all of them or none. */
#define JOURNAL_RECORDS(RECORD, M)                                                                 \
    RECORD(amount, M(amount, datatype) M(amount, counts) M(amount, count) M(amount, type_size)     \
           M(amount, peers))                                                                       \
    RECORD(past_call, M(past_call, name) M(past_call, call_site) M(past_call, operation)           \
           M(past_call, group) M(past_call, thread) M(past_call, order) M(past_call, sequence)     \
           M(past_call, bytes) M(past_call, sent) M(past_call, received) M(past_call, peer_comm)   \
           M(past_call, root) M(past_call, flags) M(past_call, tag) M(past_call, local_leader)     \
           M(past_call, remote_leader) M(past_call, world_remote_leader))                          \
    RECORD(call_site, M(call_site, name) M(call_site, call_site) M(call_site, calls)               \
           M(call_site, first) M(call_site, last))                                                 \
    RECORD(journal, M(journal, calls) M(journal, sites) M(journal, origin) M(journal, origin_site) \
           M(journal, call_count) M(journal, call_slots) M(journal, site_count) M(journal, flags)) \
    RECORD(journaled, M(journaled, journal) M(journaled, access_group)                             \
           M(journaled, exposure_group) M(journaled, fences))                                      \
    RECORD(comm_journal, M(comm_journal, journal) M(comm_journal, probed)                          \
           M(comm_journal, sent_notes) M(comm_journal, received_notes)                             \
           M(comm_journal, probed_notes) M(comm_journal, freed_derived) M(comm_journal, parent))   \
    RECORD(freed_request, M(freed_request, freed_site) M(freed_request, comm)                      \
           M(freed_request, awaited_by))

/* The members by which older records lead to those. */
#define JOURNAL_LINKS(M) M(comm, journal) M(derived, has_journal) M(registry, freed_requests)

/* Later still, and likewise all or none. */
#define CATALOG_RECORDS(RECORD, M)                                                                 \
    RECORD(object, M(object, name) M(object, call_site) M(object, vendor) M(object, handle)        \
           M(object, fortran_handle) M(object, flags))                                             \
    RECORD(numbers, M(numbers, items) M(numbers, count))                                           \
    RECORD(datatype, M(datatype, size) M(datatype, lower_bound) M(datatype, extent)                \
           M(datatype, true_lower_bound) M(datatype, true_extent) M(datatype, integers)            \
           M(datatype, addresses) M(datatype, large_counts) M(datatype, parts)                     \
           M(datatype, part_count) M(datatype, combiner) M(datatype, committed))                   \
    RECORD(datatype_label, M(datatype_label, element) M(datatype_label, counts)                    \
           M(datatype_label, known_counts) M(datatype_label, combiner))                            \
    RECORD(group_object, M(group_object, members))                                                 \
    RECORD(op, M(op, function) M(op, commutes) M(op, language))                                    \
    RECORD(info_pair, M(info_pair, key) M(info_pair, value))                                       \
    RECORD(info, M(info, pairs))                                                                   \
    RECORD(lock, M(lock, target) M(lock, mode))                                                    \
    RECORD(window, M(window, base) M(window, bytes) M(window, displacement_unit) M(window, locks)  \
           M(window, lock_count) M(window, flavor) M(window, epochs))                              \
    RECORD(file, M(file, etype) M(file, filetype) M(file, representation) M(file, displacement)    \
           M(file, position) M(file, mode) M(file, atomic))                                        \
    RECORD(session, M(session, errhandler) M(session, thread_level))                               \
    RECORD(catalog, M(catalog, objects) M(catalog, matched) M(catalog, capabilities)               \
           M(catalog, incomplete))

#define CATALOG_LINKS(M) M(registry, catalog)
/* clang-format on */

#endif
