#include "snapshot/argument_values.h"

#include "support/hash_table.h"

#include <stdlib.h>

enum { INT_SIZE = 4, WORD_SIZE = 8, REQUEST_LIMIT = 4096 };

struct reading {
    const struct argument_context *context;
    struct call_chain *chain;
    struct argument_positions positions;
    struct arguments_record result;
};

static struct value passed_at(const struct reading *reading, unsigned position, unsigned size)
{
    if (reading->chain->count == 0)
        return (struct value){0};
    return active_call_argument(reading->chain->calls, position - 1, size);
}

/* An argument that C passes by value, and Fortran by address. */
static struct value scalar_at(const struct reading *reading, unsigned position, unsigned size)
{
    bool by_address = reading->chain->count && reading->chain->by_address;
    struct value value = passed_at(reading, position, by_address ? WORD_SIZE : size);
    if (value.is_known && by_address) {
        unsigned char bytes[WORD_SIZE] = {0};
        value.is_known = stopped_memory_read(reading->chain->calls->memory, value.bits, bytes,
                                             size) != MEMORY_UNREADABLE;
        value.bits = decode_unsigned(bytes, size, false);
        value.may_have_changed = true;
    }
    value.bits = zero_extended(value.bits, size);
    return value;
}

static void mark(struct reading *reading, enum call_argument argument, bool may_have_changed)
{
    if (may_have_changed)
        reading->result.may_have_changed.bits |= argument;
}

/* ---- Numbers ---- */

/* A negative number that is none of the constants that the argument allows cannot be what a running
 * call was given. */
static struct number normalised(const struct abi *abi, enum call_argument argument, int64_t value)
{
    const unsigned ranks = ARGUMENT_DESTINATION | ARGUMENT_SOURCE | ARGUMENT_ROOT;
    if (value >= 0)
        return known_number(value);
    if (!abi)
        return UNKNOWN_NUMBER;
    if ((argument == ARGUMENT_SOURCE && value == abi->any_source) ||
        (argument == ARGUMENT_RECEIVE_TAG && value == abi->any_tag))
        return known_number(MPIDBG_ANY);
    if (argument & ranks && value == abi->proc_null)
        return known_number(MPIDBG_PROC_NULL);
    if (argument == ARGUMENT_ROOT && value == abi->root)
        return known_number(MPIDBG_ROOT);
    return UNKNOWN_NUMBER;
}

static struct number number_at(struct reading *reading, unsigned position,
                               enum call_argument argument)
{
    if (!position)
        return (struct number){0};
    bool is_large = argument == ARGUMENT_COUNT && reading->positions.has_large_counts;
    unsigned size = is_large ? WORD_SIZE : INT_SIZE;
    struct value value = scalar_at(reading, position, size);
    if (!value.is_known)
        return UNKNOWN_NUMBER;
    struct number number =
        normalised(reading->context->abi, argument, (int64_t)sign_extended(value.bits, size));
    mark(reading, argument, is_known(number) && value.may_have_changed);
    return number;
}

static struct number own_rank(const struct reading *reading)
{
    const struct arguments_record *result = &reading->result;
    if (result->on_world && reading->context->world_rank >= 0)
        return known_number(reading->context->world_rank);
    FOR_EACH_ITEM (comm, reading->context->record->communicators)
        if (is_known(result->communicator) && comm->handle.value == result->communicator.value &&
            !comm->remote_group)
            return comm->rank;
    return UNKNOWN_NUMBER;
}

/* A gather or a scatter has two counts, of which a rank may ignore one. */
static struct number count_of(struct reading *reading)
{
    const struct argument_positions *positions = &reading->positions;
    if (!positions->root_count)
        return number_at(reading, positions->count, ARGUMENT_COUNT);
    struct number root = reading->result.root, rank = own_rank(reading), count;
    if (is_known(root) && (root.value == MPIDBG_ROOT || is_known(rank))) {
        bool is_root = root.value == MPIDBG_ROOT || root.value == rank.value;
        count =
            number_at(reading, is_root ? positions->root_count : positions->count, ARGUMENT_COUNT);
        mark(reading, ARGUMENT_COUNT,
             reading->result.may_have_changed.bits & (ARGUMENT_ROOT | ARGUMENT_COMMUNICATOR));
    } else {
        count = number_at(reading, positions->count, ARGUMENT_COUNT);
        struct number other = number_at(reading, positions->root_count, ARGUMENT_COUNT);
        if (!is_known(other) || other.value != count.value)
            count = UNKNOWN_NUMBER;
    }
    if (!is_known(count))
        reading->result.may_have_changed.bits &= ~ARGUMENT_COUNT;
    return count;
}

/* ---- Handles ---- */

static bool needs_conversion(const struct reading *reading)
{
    return reading->chain->by_address && !reading->context->abi->fortran_has_c_handles;
}

static unsigned handle_size(const struct reading *reading)
{
    return reading->chain->by_address ? INT_SIZE : reading->context->abi->handle_size;
}

static bool fits(struct handle_pattern pattern, uint64_t handle)
{
    return (handle & pattern.mask) == pattern.bits;
}

static struct address communicator_from_fortran(const struct argument_context *context,
                                                int32_t handle)
{
    if (handle == context->abi->world.fortran)
        return context->world;
    FOR_EACH_ITEM (comm, context->record->communicators)
        if (is_known(comm->fortran_handle) && comm->fortran_handle.value == handle &&
            is_known(comm->handle))
            return comm->handle;
    return UNKNOWN_ADDRESS;
}

static struct address communicator_of(struct reading *reading)
{
    const struct argument_context *context = reading->context;
    if (!reading->positions.object)
        return (struct address){0};
    if (!context->abi || reading->chain->count == 0)
        return UNKNOWN_ADDRESS;
    struct value value = scalar_at(reading, reading->positions.object, handle_size(reading));
    if (!value.is_known || !fits(context->abi->communicators, value.bits))
        return UNKNOWN_ADDRESS;
    struct address handle = needs_conversion(reading)
                                ? communicator_from_fortran(context, (int32_t)value.bits)
                                : known_address(value.bits);
    mark(reading, ARGUMENT_COMMUNICATOR, is_known(handle) && value.may_have_changed);
    return is_known(handle) ? handle : UNKNOWN_ADDRESS;
}

typedef HASH_TABLE_OF(int64_t, struct address) handles_by_fortran;

static handles_by_fortran index_requests(const struct argument_context *context)
{
    handles_by_fortran handles = {0};
    FOR_EACH_ITEM (request, context->record->requests)
        if (is_known(request->fortran_handle) && is_known(request->handle))
            *hash_insert(&handles, NULL, request->fortran_handle.value) = request->handle;
    *hash_insert(&handles, NULL, context->abi->null_request.fortran) = context->null_request;
    return handles;
}

/* The list is partial if the record lacks the C handle of some request. */
static address_list list_requests(const struct reading *reading, const unsigned char *bytes,
                                  size_t count)
{
    const struct argument_context *context = reading->context;
    bool converts = needs_conversion(reading);
    handles_by_fortran handles = converts ? index_requests(context) : (handles_by_fortran){0};
    address_list requests = {.presence = VALUE_KNOWN};
    unsigned size = handle_size(reading);
    for (size_t i = 0; i < count && is_known(requests); i++) {
        struct address handle = known_address(decode_unsigned(bytes + i * size, size, false));
        const struct address *found =
            converts ? hash_find(&handles, (int32_t)handle.value) : &handle;
        if (!fits(context->abi->requests, handle.value))
            requests = (address_list){.presence = VALUE_UNKNOWN};
        else if (!found)
            requests.presence = VALUE_PARTIAL;
        else if (found->value != context->null_request.value)
            *list_append(&context->record->arena, &requests) = *found;
    }
    hash_deinit(&handles);
    if (requests.presence == VALUE_PARTIAL && requests.count == 0)
        requests.presence = VALUE_UNKNOWN;
    return requests;
}

static address_list requests_of(struct reading *reading)
{
    const struct argument_positions *positions = &reading->positions;
    address_list requests = {.presence = positions->requests ? VALUE_UNKNOWN : VALUE_ABSENT};
    if (!positions->requests || !is_known(reading->context->null_request))
        return requests;
    struct value array = passed_at(reading, positions->requests, WORD_SIZE);
    struct value length = positions->request_count
                              ? scalar_at(reading, positions->request_count, INT_SIZE)
                              : (struct value){1, .is_known = true};
    if (!array.is_known || !length.is_known || length.bits > INT32_MAX)
        return requests;

    const struct active_call *call = reading->chain->calls;
    size_t count = length.bits < REQUEST_LIMIT ? length.bits : REQUEST_LIMIT;
    size_t size = count * handle_size(reading);
    unsigned char *bytes = xcalloc(size + 1, 1);
    enum memory_source source = stopped_memory_read(call->memory, array.bits, bytes, size);
    if (source != MEMORY_UNREADABLE)
        requests = list_requests(reading, bytes, count);
    free(bytes);
    if (is_known(requests) && count < length.bits)
        requests.presence = requests.count ? VALUE_PARTIAL : VALUE_UNKNOWN;
    /* While the call lasts, only the MPI may write to the array. */
    bool in_frame = source == MEMORY_STACK_AT_STOP && array.bits + size <= call->frame_end;
    mark(reading, ARGUMENT_REQUESTS,
         is_known(requests) && (!in_frame || array.may_have_changed || length.may_have_changed ||
                                reading->chain->by_address));
    return requests;
}

struct arguments_record describe_arguments(const struct argument_context *context,
                                           const char *function, struct call_chain *chain)
{
    struct reading reading = {context, chain, .result = {.presence = VALUE_KNOWN}};
    const struct argument_positions *positions = &reading.positions;
    struct arguments_record *result = &reading.result;
    argument_positions_of(function, &reading.positions);
    result->may_have_changed.presence = VALUE_KNOWN;
    result->destination = number_at(&reading, positions->destination, ARGUMENT_DESTINATION);
    result->send_tag = number_at(&reading, positions->send_tag, ARGUMENT_SEND_TAG);
    result->source = number_at(&reading, positions->source, ARGUMENT_SOURCE);
    result->receive_tag = number_at(&reading, positions->receive_tag, ARGUMENT_RECEIVE_TAG);
    result->root = number_at(&reading, positions->root, ARGUMENT_ROOT);
    result->communicator = communicator_of(&reading);
    result->on_world = is_known(result->communicator) && is_known(context->world) &&
                       result->communicator.value == context->world.value;
    result->count = count_of(&reading);
    result->requests = requests_of(&reading);
    return *result;
}
