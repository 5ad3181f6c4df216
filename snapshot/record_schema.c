/* The one description of the rank record, which drives reading, writing, copying and trimming. To
 * add a member, add it to snapshot/record.h, to its object here, and to docs/records.md. */
#include "snapshot/schema.h"

/* ---- The notation. Each object defines OWNER as its C type before it lists its members. ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): declared names and members */
#define SCHEMA(...) (&(const struct value_schema){__VA_ARGS__})
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ONE_OF(list) SCHEMA(.type = TYPE_WORD, .size = sizeof(unsigned), .words = list)
#define SOME_OF(list) SCHEMA(.type = TYPE_WORD_SET, .size = sizeof(struct word_set), .words = list)
#define LIST(of) SCHEMA(.type = TYPE_LIST, .size = sizeof(any_list), .item = &of)
#define MAP(of) SCHEMA(.type = TYPE_MAP, .size = sizeof(any_list), .item = &of)
#define POINTER(to) SCHEMA(.type = TYPE_OBJECT_POINTER, .size = sizeof(void *), .item = &to)

/* A member whose C type tells its schema. */
#define SCHEMA_OF(field)                                                                           \
    _Generic(((OWNER *)0)->field, struct number: &number, struct address: &address,               \
             const char *: &text, bool: &flag)

/* A member under another name than its field's, under the same, and with the schema of its type.
 * The last argument, if there is one, names its parts. */
#define KEYED(name, field, ...)                                                                    \
    {                                                                                              \
        name, sizeof name - 1, offsetof(OWNER, field), .value = __VA_ARGS__                        \
    }
#define TYPED(field, ...) KEYED(#field, field, __VA_ARGS__)
#define PLAIN(field) TYPED(field, SCHEMA_OF(field))
#define PLAIN_IN(field, part) TYPED(field, SCHEMA_OF(field), .parts = part)

#define OBJECT(linkage, name, ...)                                                                 \
    static const struct member_schema name##_members[] = {__VA_ARGS__};                            \
    _Static_assert(COUNT_OF(name##_members) <= MEMBER_LIMIT, "too many members");                  \
    linkage const struct value_schema name = {.type = TYPE_OBJECT,                                 \
                                              .size = sizeof(OWNER),                               \
                                              .members = name##_members,                           \
                                              .member_count = COUNT_OF(name##_members)}
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- Words, in the order of their enums ---- */

static const char *const object_types[] = {"comm",    "request",  "status", "errhandler", "window",
                                           "file",    "datatype", "group",  "op",         "info",
                                           "session", "message",  NULL};
static const char *const combiners[] = {
    "named",    "dup",           "contiguous",     "vector",  "hvector",     "indexed",
    "hindexed", "indexed_block", "hindexed_block", "struct",  "subarray",    "darray",
    "f90_real", "f90_complex",   "f90_integer",    "resized", "value_index", NULL};
static const char *const window_flavors[] = {"create", "allocate", "dynamic", "shared", NULL};
static const char *const epochs[] = {"fence", "access", "exposure", "lock", "lock_all", NULL};
static const char *const file_modes[] = {"create",          "rdonly",      "wronly", "rdwr",
                                         "delete_on_close", "unique_open", "excl",   "append",
                                         "sequential",      NULL};
static const char *const thread_levels[] = {"single", "funneled", "serialized", "multiple", NULL};
static const char *const capability_words[] = {"basic",    "names", "freed", "members",
                                               "contents", "state", NULL};
static const char *const transfer_states[] = {"pending", "matched", "complete", "inactive", NULL};
static const char *const call_kinds[] = {"other",  "wait-all", "wait-any", "poll", "collective",
                                         "window", "file",     "finalize", NULL};
static const char *const topology_kinds[] = {"none", "cartesian", "graph", "distributed-graph",
                                             NULL};
static const char *const lock_modes[] = {"shared", "exclusive", NULL};
static const char *const request_kinds[] = {"none",        "send",        "receive", "probe",
                                            "collective",  "generalized", "window",  "file",
                                            "partitioned", "other",       NULL};
static const char *const errhandler_kinds[] = {"communicator", "window", "file", "any", NULL};
static const char *const languages[] = {"C", "C++", "Fortran", NULL};
static const char *const phases[] = {"uninitialized", "initialized", "finalizing", "finalized",
                                     NULL};
static const char *const activity_kinds[] = {"computing",
                                             "sleeping",
                                             "reading",
                                             "writing",
                                             "opening",
                                             "waiting-for-child",
                                             "waiting-for-lock",
                                             "waiting-for-thread",
                                             "waiting-in-openmp",
                                             "waiting",
                                             "stopped",
                                             "crashed",
                                             NULL};

/* ---- Single values ---- */

_Static_assert(MPIDBG_ANY == -1 && MPIDBG_PROC_NULL == -2 && MPIDBG_ROOT == -3,
               "the order of a peer's words");

static const struct value_schema number = {.type = TYPE_NUMBER, .size = sizeof(struct number)},
                                 peer = {.type = TYPE_NUMBER,
                                         .size = sizeof(struct number),
                                         .words = WORDS("any", "null", "root")},
                                 tag = {.type = TYPE_NUMBER,
                                        .size = sizeof(struct number),
                                        .words = WORDS("any")},
                                 address = {.type = TYPE_ADDRESS, .size = sizeof(struct address)},
                                 text = {.type = TYPE_TEXT, .size = sizeof(const char *)},
                                 flag = {.type = TYPE_FLAG, .size = sizeof(bool)},
                                 truth = {.type = TYPE_TRUTH, .size = sizeof(enum truth)},
                                 any_object = {.type = TYPE_ANY_OBJECT,
                                               .size = sizeof(struct any_object)};

/* clang-format off */

/* ---- Operations and calls ---- */

#define ENVELOPE(prefix)                                                                           \
    KEYED("peer", prefix peer, &peer), KEYED("world_peer", prefix world_peer, &peer),              \
    KEYED("tag", prefix tag, &tag), KEYED("bytes", prefix bytes, &number)

#define OWNER struct envelope_record
OBJECT(static, envelope, ENVELOPE());
#undef OWNER

/* What a queue's entry and a request have in common. */
#define TRANSFER(prefix)                                                                           \
    ENVELOPE(prefix),                                                                              \
    KEYED("count", prefix count, &number),                                                         \
    KEYED("datatype", prefix datatype, &text),                                                     \
    KEYED("datatype_description", prefix datatype_description, &text),                             \
    KEYED("buffer", prefix buffer, &address),                                                      \
    KEYED("sequence", prefix sequence, &number, .parts = PART_EVIDENCE),                           \
    KEYED("actual", prefix actual, POINTER(envelope)),                                             \
    KEYED("probe", prefix probe, &flag),                                                           \
    KEYED("synchronous", prefix synchronous, &flag),                                               \
    KEYED("buffered", prefix buffered, &flag),                                                     \
    KEYED("blocking", prefix blocking, &flag),                                                     \
    KEYED("sender_waits", prefix sender_waits, &flag),                                             \
    KEYED("location", prefix location, &text)

#define OWNER struct operation_record
OBJECT(static, operation,
    TYPED(state, ONE_OF(transfer_states)),
    TRANSFER(),
    PLAIN(request),
    TYPED(text, LIST(text)));
#undef OWNER

#define QUEUES(part)                                                                               \
    KEYED("sends", queues[mqs_pending_sends], LIST(operation), .parts = (part)),                   \
    KEYED("receives", queues[mqs_pending_receives], LIST(operation), .parts = (part)),             \
    KEYED("unexpected", queues[mqs_unexpected_messages], LIST(operation), .parts = (part))

#define OWNER struct amount_record
OBJECT(static, amount,
    PLAIN(count), TYPED(counts, LIST(number)), PLAIN(datatype), PLAIN(type_size));
#undef OWNER

#define OWNER struct leaders_record
OBJECT(static, leaders,
    PLAIN(local_leader), PLAIN(peer_communicator), PLAIN(remote_leader),
    PLAIN(world_remote_leader));
#undef OWNER

#define OWNER struct call_site_record
OBJECT(static, call_site, PLAIN(name), PLAIN(location), PLAIN(calls), PLAIN(first), PLAIN(last));
#undef OWNER

#define OWNER struct call_record
OBJECT(static, call,
    PLAIN(name), PLAIN(location), PLAIN(sequence), TYPED(root, &peer), PLAIN(bytes),
    PLAIN_IN(order, PART_EVIDENCE), PLAIN_IN(nonblocking, PART_EVIDENCE),
    TYPED(sent, POINTER(amount), .parts = PART_EVIDENCE),
    TYPED(received, POINTER(amount), .parts = PART_EVIDENCE),
    PLAIN_IN(operation, PART_EVIDENCE),
    TYPED(leaders, POINTER(leaders), .parts = PART_EVIDENCE),
    PLAIN_IN(tag, PART_EVIDENCE), PLAIN_IN(group, PART_EVIDENCE),
    TYPED(kind, ONE_OF(call_kinds)),
    PLAIN(thread), PLAIN(stack_address),
    TYPED(requests, LIST(address)),
    PLAIN(communicator), PLAIN(object));
#undef OWNER

/* ---- Communicators ---- */

#define OWNER struct topology_record
OBJECT(static, topology,
    TYPED(kind, ONE_OF(topology_kinds)),
    TYPED(dims, LIST(number)), TYPED(periods, LIST(truth)),
    TYPED(index, LIST(number)), TYPED(edges, LIST(number)),
    TYPED(sources, LIST(number)), TYPED(destinations, LIST(number)),
    TYPED(source_weights, LIST(number)), TYPED(destination_weights, LIST(number)));
#undef OWNER

#define OWNER struct internal_operations_record
OBJECT(static, internal_operations, QUEUES(0));
#undef OWNER

#define OWNER struct attribute_record
OBJECT(static, attribute, PLAIN(keyval), PLAIN(name), PLAIN(value));
#undef OWNER

#define OWNER struct lock_record
OBJECT(static, lock, TYPED(mode, ONE_OF(lock_modes)), TYPED(target, &peer));
#undef OWNER

#define OWNER struct derived_record
OBJECT(static, derived,
    PLAIN(id), PLAIN(handle), PLAIN(name), PLAIN(collectives), PLAIN(errhandler),
    TYPED(lock, &lock),
    PLAIN_IN(location, PART_EVIDENCE), PLAIN_IN(fences, PART_EVIDENCE),
    PLAIN_IN(access_group, PART_EVIDENCE), PLAIN_IN(exposure_group, PART_EVIDENCE),
    TYPED(recent, LIST(call), .parts = PART_EVIDENCE),
    TYPED(sites, LIST(call_site), .parts = PART_EVIDENCE));
#undef OWNER

#define OWNER struct collectives_record
OBJECT(static, collectives,
    PLAIN(started), TYPED(in_progress, &truth), PLAIN(name), TYPED(root, &peer),
    TYPED(recent, LIST(call)),
    TYPED(sites, LIST(call_site), .parts = PART_EVIDENCE));
#undef OWNER

#define OWNER struct peer_traffic_record
OBJECT(static, peer_traffic,
    TYPED(peer, &peer), TYPED(world_peer, &peer),
    PLAIN(sent), PLAIN(arrived), PLAIN(received), PLAIN(sent_digest), PLAIN(received_digest));
#undef OWNER

#define OWNER struct traffic_record
OBJECT(static, traffic, PLAIN(bits), TYPED(peers, LIST(peer_traffic)));
#undef OWNER

#define OWNER struct past_message_record
OBJECT(static, past_message,
    TYPED(direction, ONE_OF(WORDS("sent", "received"))),
    ENVELOPE(), PLAIN(sequence), PLAIN(location), PLAIN(order),
    PLAIN(any_source), PLAIN(any_tag), PLAIN(synchronous), PLAIN(buffered));
#undef OWNER

#define OWNER struct comm_record
OBJECT(, comm_schema,
    TYPED(type, ONE_OF(object_types)),
    PLAIN(id), PLAIN(name), PLAIN(handle), PLAIN(fortran_handle), PLAIN(rank), PLAIN(size),
    PLAIN(predefined), PLAIN(freed), PLAIN(destroyed), PLAIN(internal), PLAIN(null),
    PLAIN(group), PLAIN(remote_group), PLAIN(outside_members), PLAIN(errhandler),
    TYPED(topology, &topology),
    QUEUES(PART_QUEUES),
    TYPED(internal_operations, &internal_operations, .parts = PART_EVIDENCE),
    TYPED(attributes, LIST(attribute), .parts = PART_COMM_DETAILS),
    TYPED(requests, LIST(address), .parts = PART_COMM_DETAILS),
    TYPED(windows, LIST(derived), .parts = PART_COMM_DETAILS),
    TYPED(files, LIST(derived), .parts = PART_COMM_DETAILS),
    TYPED(collectives, &collectives, .parts = PART_COMM_DETAILS),
    TYPED(vendor, MAP(text), .parts = PART_COMM_DETAILS),
    TYPED(traffic, &traffic, .parts = PART_EVIDENCE),
    TYPED(history, LIST(past_message), .parts = PART_EVIDENCE),
    TYPED(probed, LIST(past_message), .parts = PART_EVIDENCE),
    TYPED(freed_windows, LIST(derived), .parts = PART_EVIDENCE),
    TYPED(closed_files, LIST(derived), .parts = PART_EVIDENCE),
    TYPED(origin, POINTER(call), .parts = PART_EVIDENCE));
#undef OWNER

/* ---- Requests, statuses and error handlers ---- */

#define OWNER struct function_record
OBJECT(static, function, PLAIN(address), PLAIN(name), PLAIN(location));
#undef OWNER

#define OWNER struct status_record
OBJECT(static, status,
    TYPED(type, ONE_OF(object_types)),
    PLAIN(address), PLAIN(name), PLAIN(predefined),
    TYPED(source, &peer), TYPED(tag, &tag), PLAIN(error), PLAIN(bytes), TYPED(cancelled, &truth));
#undef OWNER

#define OWNER struct generalized_record
OBJECT(static, generalized,
    TYPED(query, &function), TYPED(free, &function), TYPED(cancel, &function), PLAIN(extra_state));
#undef OWNER

#define OWNER struct request_record
OBJECT(static, request,
    TYPED(type, ONE_OF(object_types)),
    PLAIN(handle), PLAIN(fortran_handle), PLAIN_IN(address, PART_EVIDENCE),
    TYPED(kind, ONE_OF(request_kinds)),
    KEYED("state", operation.state, ONE_OF(transfer_states)),
    PLAIN(communicator),
    PLAIN(persistent), PLAIN(cancelled), PLAIN(freed), PLAIN(internal), PLAIN(predefined),
    PLAIN(null),
    TRANSFER(operation.),
    TYPED(origin, POINTER(call)),
    TYPED(status, POINTER(status)),
    TYPED(generalized, POINTER(generalized)),
    TYPED(vendor, MAP(text)),
    PLAIN(name), PLAIN(freed_location), PLAIN(awaited));
#undef OWNER

#define OWNER struct errhandler_record
OBJECT(static, errhandler,
    TYPED(type, ONE_OF(object_types)),
    PLAIN(handle), PLAIN(fortran_handle), PLAIN(name),
    TYPED(kind, ONE_OF(errhandler_kinds)),
    PLAIN(predefined), PLAIN(freed),
    TYPED(language, ONE_OF(languages)),
    TYPED(callback, &function),
    TYPED(users, LIST(address)),
    TYPED(vendor, MAP(text)));
#undef OWNER

/* ---- The kinds that are read on demand ---- */

#define OWNER struct info_pair_record
OBJECT(static, info_pair, PLAIN(key), PLAIN(value));
#undef OWNER

static const struct value_schema other_object;
#define OWNER struct object_record
OBJECT(static, other_object,
    TYPED(type, ONE_OF(object_types)),
    PLAIN(handle), PLAIN(fortran_handle), PLAIN(name), PLAIN(location),
    PLAIN(predefined), PLAIN(null), PLAIN(freed), PLAIN(internal),
    TYPED(members, LIST(number)), PLAIN(communicator), PLAIN(errhandler),
    PLAIN(size), PLAIN(lower_bound), PLAIN(extent), PLAIN(true_lower_bound), PLAIN(true_extent),
    TYPED(committed, &truth), TYPED(combiner, ONE_OF(combiners)),
    TYPED(integers, LIST(number)), TYPED(addresses, LIST(number)),
    TYPED(large_counts, LIST(number)), TYPED(datatypes, LIST(other_object)),
    PLAIN(error), PLAIN(cut_short),
    TYPED(commutes, &truth), TYPED(function, &function), TYPED(language, ONE_OF(languages)),
    TYPED(pairs, LIST(info_pair)),
    TYPED(source, &peer), TYPED(world_source, &peer), TYPED(tag, &tag),
    TYPED(flavor, ONE_OF(window_flavors)), PLAIN(base), PLAIN(bytes), PLAIN(displacement_unit),
    TYPED(epochs, SOME_OF(epochs)), TYPED(locks, LIST(lock)),
    TYPED(mode, SOME_OF(file_modes)), TYPED(atomic, &truth), PLAIN(displacement),
    TYPED(etype, POINTER(other_object)), TYPED(filetype, POINTER(other_object)),
    PLAIN(representation), PLAIN(position),
    TYPED(thread_level, ONE_OF(thread_levels)),
    TYPED(vendor, MAP(text)));
#undef OWNER

#define ON_DEMAND_KINDS(X)                                                                         \
    X("datatype", MPIDBG_OBJECT_DATATYPE), X("group", MPIDBG_OBJECT_GROUP),                        \
    X("op", MPIDBG_OBJECT_OP), X("info", MPIDBG_OBJECT_INFO), X("window", MPIDBG_OBJECT_WINDOW),   \
    X("file", MPIDBG_OBJECT_FILE), X("session", MPIDBG_OBJECT_SESSION),                            \
    X("message", MPIDBG_OBJECT_MESSAGE)
#define CAPABILITIES_OF(word, kind)                                                                \
    KEYED(word, of_kind[kind], SOME_OF(capability_words), .parts = PART_OF_KIND(kind))
#define LIST_OF_KIND(word, kind)                                                                   \
    KEYED(word "s", objects[kind], LIST(other_object), .parts = PART_OF_KIND(kind))

#define OWNER struct capabilities_record
OBJECT(static, capabilities, ON_DEMAND_KINDS(CAPABILITIES_OF));
#undef OWNER

#define OWNER struct typed_object
OBJECT(, typed_object_schema, TYPED(type, ONE_OF(object_types)));
#undef OWNER

const struct any_object_case any_object_cases[ANY_OBJECT_CASES] = {
    {OBJECT_COMM, &comm_schema, offsetof(struct any_object, comm)},
    {OBJECT_REQUEST, &request, offsetof(struct any_object, request)},
    {OBJECT_STATUS, &status, offsetof(struct any_object, status)},
    {OBJECT_ERRHANDLER, &errhandler, offsetof(struct any_object, errhandler)},
    {WORD_ABSENT, &other_object, offsetof(struct any_object, other)},
};

/* ---- Threads ---- */

#define OWNER struct frame_record
OBJECT(static, frame,
    PLAIN(function), PLAIN(location), PLAIN(module), PLAIN(address),
    PLAIN(inlined), PLAIN(tail_call), PLAIN(python),
    PLAIN(user), PLAIN(source), PLAIN(built), PLAIN(callee));
#undef OWNER

#define OWNER struct arguments_record
OBJECT(static, arguments,
    TYPED(destination, &peer), TYPED(send_tag, &tag),
    TYPED(source, &peer), TYPED(receive_tag, &tag),
    TYPED(root, &peer), PLAIN(count), PLAIN(communicator), PLAIN(on_world),
    TYPED(requests, LIST(address)),
    TYPED(may_have_changed,
          SOME_OF(WORDS("destination", "send_tag", "source", "receive_tag", "root", "count",
                        "communicator", "requests"))));
#undef OWNER

#define OWNER struct nearby_call_record
OBJECT(static, nearby_call, PLAIN(name), PLAIN(location), PLAIN(soon),
    PLAIN(destination), PLAIN(send_tag), PLAIN(source), PLAIN(receive_tag));
#undef OWNER

#define OWNER struct stack_call_record
OBJECT(static, stack_call,
    PLAIN(name), PLAIN(location), PLAIN(frame),
    TYPED(arguments, POINTER(arguments), .parts = PART_EVIDENCE),
    TYPED(earlier_calls, LIST(nearby_call), .parts = PART_EVIDENCE),
    TYPED(later_calls, LIST(nearby_call), .parts = PART_EVIDENCE),
    PLAIN_IN(in_loop, PART_EVIDENCE));
#undef OWNER

#define OWNER struct stack_references_record
OBJECT(static, stack_references,
    TYPED(in_registers, LIST(address)), TYPED(on_stack, LIST(address)),
    TYPED(communicators, LIST(text)));
#undef OWNER

#define OWNER struct stack_range_record
OBJECT(static, stack_range, PLAIN(low), PLAIN(high));
#undef OWNER

#define OWNER struct activity_record
OBJECT(static, activity,
    TYPED(kind, ONE_OF(activity_kinds)), PLAIN(cpu_percent), PLAIN(file), PLAIN(child),
    PLAIN(program), PLAIN(mutex), PLAIN(thread), PLAIN(untimed), PLAIN(for_sibling));
#undef OWNER

#define OWNER struct crash_record
OBJECT(static, crash, PLAIN(signal), PLAIN(frame));
#undef OWNER

#define OWNER struct exception_record
OBJECT(static, exception, PLAIN(type), PLAIN(message));
#undef OWNER

#define OWNER struct thread_record
OBJECT(static, thread,
    PLAIN(id),
    TYPED(role, ONE_OF(WORDS("application", "runtime"))),
    PLAIN(joining), PLAIN(spinning),
    PLAIN_IN(idle, PART_EVIDENCE), PLAIN_IN(polling, PART_EVIDENCE),
    TYPED(mpi_state,
          SOME_OF(WORDS("waiting", "in-wait-function", "matching", "making-communicator")),
          .parts = PART_EVIDENCE),
    TYPED(mpi_call, &stack_call), TYPED(in_callback, &stack_call),
    TYPED(next_poll, &stack_call, .parts = PART_EVIDENCE),
    TYPED(activity, &activity, .parts = PART_EVIDENCE),
    TYPED(crash, &crash, .parts = PART_EVIDENCE),
    TYPED(exception, &exception, .parts = PART_EVIDENCE),
    KEYED("holds", references, &stack_references, .parts = PART_REQUESTS),
    TYPED(frames, LIST(frame)),
    PLAIN(cut_short),
    TYPED(stack, &stack_range));
#undef OWNER

/* ---- The program's variables ---- */

#define OWNER struct handle_record
OBJECT(static, held_handle,
    TYPED(type, ONE_OF(object_types)), PLAIN(value), PLAIN(fortran),
    TYPED(object, &any_object), PLAIN(not_found));
#undef OWNER

static const struct value_schema held_value;

#define OWNER struct value_record
OBJECT(static, held_value,
    PLAIN(name),
    TYPED(kind, ONE_OF(WORDS("integer", "boolean", "character", "enumeration", "real", "complex",
                             "pointer", "string", "array", "structure", "handle", "none",
                             "untyped"))),
    PLAIN(text), PLAIN(integer), PLAIN(address), PLAIN(problem), PLAIN(optimized_out),
    PLAIN(first), PLAIN(length), PLAIN(truncated),
    TYPED(items, LIST(held_value)), TYPED(handle, POINTER(held_handle)));
#undef OWNER

#define OWNER struct variable_record
OBJECT(static, variable,
    PLAIN(expression), PLAIN(type),
    TYPED(binding, ONE_OF(WORDS("local", "global", "symbol"))),
    PLAIN(scope), PLAIN(function), PLAIN(location), PLAIN(thread), PLAIN(fortran), PLAIN(address),
    TYPED(value, &held_value));
#undef OWNER

/* ---- The rank ---- */

#define OWNER struct samples_record
OBJECT(static, samples,
    PLAIN(id), TYPED(moved, &truth), TYPED(ran, &truth), TYPED(stopped, &truth),
    PLAIN(pause_ms), TYPED(steady, &truth));
#undef OWNER

#define OWNER struct world_record
OBJECT(static, world,
    PLAIN(rank), PLAIN(size), PLAIN(spawned_job), PLAIN(foreign_launcher), PLAIN(own_launcher));
#undef OWNER

#define OWNER struct rank_record
OBJECT(, rank_schema,
    PLAIN(type), PLAIN(format), PLAIN(job), PLAIN(rank), PLAIN(size),
    PLAIN(host), PLAIN(pid), PLAIN(program), PLAIN(launcher), PLAIN(error), PLAIN(exited),
    PLAIN(runtime),
    TYPED(phase, ONE_OF(phases)),
    PLAIN(problem), PLAIN(changing),
    TYPED(vendor, MAP(text), .parts = PART_COMM_DETAILS),
    TYPED(communicators, LIST(comm_schema)),
    TYPED(requests, LIST(request), .parts = PART_REQUESTS),
    TYPED(freed_requests, LIST(request), .parts = PART_EVIDENCE),
    TYPED(errhandlers, LIST(errhandler), .parts = PART_ERRHANDLERS),
    ON_DEMAND_KINDS(LIST_OF_KIND),
    TYPED(capabilities, &capabilities, .parts = PART_CAPABILITIES),
    TYPED(sees,
          SOME_OF(WORDS("matching", "calls", "collective-messages", "queues", "all-requests")),
          .parts = PART_EVIDENCE),
    PLAIN_IN(thread_multiple, PART_EVIDENCE),
    PLAIN_IN(unmodelled, PART_EVIDENCE),
    PLAIN_IN(recorder_bypassed, PART_EVIDENCE),
    PLAIN_IN(progress, PART_EVIDENCE),
    PLAIN_IN(progress_partial, PART_EVIDENCE),
    PLAIN_IN(handles_signals, PART_EVIDENCE),
    TYPED(inbound, ONE_OF(WORDS("drained", "pending")), .parts = PART_EVIDENCE),
    TYPED(calls, LIST(call), .parts = PART_EVIDENCE),
    TYPED(predefined_names, MAP(any_object), .parts = PART_PREDEFINED_NAMES),
    PLAIN(plugin),
    TYPED(variables, LIST(variable), .parts = PART_VARIABLES),
    TYPED(threads, LIST(thread), .parts = PART_THREADS),
    TYPED(warnings, LIST(text)),
    KEYED("looks", samples, &samples, .parts = PART_EVIDENCE),
    TYPED(command, LIST(text)), PLAIN_IN(time, PART_EVIDENCE),
    TYPED(world, &world), PLAIN_IN(no_other_job, PART_EVIDENCE), PLAIN_IN(mpi_child, PART_EVIDENCE),
    TYPED(object, &any_object), PLAIN(not_found), PLAIN_IN(may_exist, PART_PRIVATE));
#undef OWNER

/* clang-format on */

const char *queue_word(mqs_op_class queue)
{
    return internal_operations_members[queue].key;
}

#define WORD_AT(words, index) ((size_t)(index) < COUNT_OF(words) - 1 ? (words)[index] : "")
#define WORD_FUNCTION_OF(type, name, words, first)                                                 \
    const char *name##_word(type value)                                                            \
    {                                                                                              \
        return WORD_AT(words, (size_t)value - (first));                                            \
    }
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the name of a type */
#define WORD_FUNCTION(name, words) WORD_FUNCTION_OF(enum name, name, words, FIRST_WORD)
WORD_FUNCTION_OF(unsigned, combiner, combiners, FIRST_WORD)
WORD_FUNCTION_OF(unsigned, window_flavor, window_flavors, FIRST_WORD)
WORD_FUNCTION_OF(unsigned, thread_level, thread_levels, FIRST_WORD)
WORD_FUNCTION_OF(unsigned, epoch, epochs, 0)
WORD_FUNCTION_OF(unsigned, file_mode, file_modes, 0)
WORD_FUNCTION(object_type, object_types)
WORD_FUNCTION(transfer_state, transfer_states)
WORD_FUNCTION(topology_kind, topology_kinds)
WORD_FUNCTION(lock_mode, lock_modes)
WORD_FUNCTION(request_kind, request_kinds)
WORD_FUNCTION(errhandler_kind, errhandler_kinds)
WORD_FUNCTION(language, languages)
WORD_FUNCTION(phase, phases)
WORD_FUNCTION(activity_kind, activity_kinds)
