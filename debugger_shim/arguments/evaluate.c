/* A trace says how the arguments came from an earlier state, which is gone. What survives is the
 * state at the call: the registers that callees keep, and memory. So a term is known if a register
 * holds it, if its parts are known, or if it was stored where it still lies. */
#include "debugger_shim/arguments/evaluate.h"

#include "debugger_shim/arguments/convention.h"

#include <stdlib.h>

enum { WORD = sizeof(uint64_t), SIZE_COUNT = 4, DEPTH_LIMIT = 200, RED_ZONE = 128 };

/* Of one term, for one number of low bytes. While it is under way its value is unknown, which ends
 * any circle. */
struct evaluation {
    struct value value;
    bool has_begun;
};

static const struct value UNKNOWN = {0};

static struct value evaluate(struct active_call *call, term_id id, unsigned size, int depth);

static struct value certain(uint64_t bits)
{
    return (struct value){bits, .is_known = true};
}

static unsigned smaller(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

static struct value register_value(const struct active_call *call, uint64_t number)
{
    bool is_known = number < REGISTER_LIMIT && call->registers.known >> number & 1;
    return is_known ? certain(call->registers.values[number]) : UNKNOWN;
}

/* ---- Memory ---- */

/* Whether no other code has a pointer to a slot of the calling function's frame. */
static bool is_private(const struct active_call *call, uint64_t address, unsigned size)
{
    const struct frame_exposure *exposure = &call->site->exposure;
    if (exposure->is_whole || !exposure->has_frame_pointer)
        return !exposure->is_whole;
    struct value pointer = register_value(call, call->site->convention->frame_pointer);
    return pointer.is_known && address + size <= pointer.bits + exposure->lowest;
}

/* `is_kept` says that the place is safe from other code if it is in the frame. */
static struct value read_memory(const struct active_call *call, struct value address, unsigned size,
                                bool is_kept)
{
    unsigned char bytes[WORD];
    /* The callees have used all of the stack below the call's arguments. */
    uint64_t used = call->memory->stack->frames.items[0].sp - RED_ZONE;
    if (!address.is_known || size > WORD ||
        (address.bits >= used && address.bits < call->stack_arguments))
        return UNKNOWN;
    enum memory_source source = stopped_memory_read(call->memory, address.bits, bytes, size);
    if (source == MEMORY_UNREADABLE)
        return UNKNOWN;
    bool in_frame = source == MEMORY_STACK_AT_STOP && address.bits + size <= call->frame_end;
    bool is_safe = source == MEMORY_CONSTANT || (in_frame && is_kept);
    return (struct value){decode_unsigned(bytes, size, false), true,
                          address.may_have_changed || !is_safe};
}

/* The last of the trace's stores, from `first` on, that is known to touch these bytes, or NULL.
 * One whose address is lost went through a pointer, and so not to a private slot. */
static const struct store *last_store_to(struct active_call *call, size_t first, uint64_t address,
                                         unsigned size, int depth)
{
    const struct trace *trace = &call->site->trace;
    for (size_t i = trace->stores.count; i-- > first;) {
        const struct store *store = &trace->stores.items[i];
        struct value target = evaluate(call, store->address, WORD, depth);
        if (target.is_known &&
            (target.bits - address < size || address - target.bits < store->size))
            return store;
    }
    return NULL;
}

static struct value evaluate_load(struct active_call *call, const struct term *load, int depth)
{
    struct value address = evaluate(call, load->left, WORD, depth);
    if (load->kind == TERM_KEPT_LOAD)
        return read_memory(call, address, load->size, true);
    /* At the limit of depth, the addresses of the stores could not be checked. */
    if (!address.is_known || depth > DEPTH_LIMIT / 2 ||
        last_store_to(call, load->number, address.bits, load->size, depth))
        return UNKNOWN;
    return read_memory(call, address, load->size, is_private(call, address.bits, load->size));
}

/* ---- Where a term has survived ---- */

/* Whether the low `size` bytes of `holder` are those of `wanted`, plus a constant. */
static bool holds(const term_table *terms, term_id holder, term_id wanted, unsigned size,
                  uint64_t *offset)
{
    for (*offset = 0; holder != wanted;) {
        const struct term *term = term_at(terms, holder);
        bool is_extension = term->kind == TERM_ZERO_EXTEND || term->kind == TERM_SIGN_EXTEND;
        if (term->kind == TERM_ADD && term_at(terms, term->right)->kind == TERM_CONSTANT)
            *offset += term_at(terms, term->right)->number;
        else if (!is_extension || term->size < size)
            return false;
        holder = term->left;
    }
    return true;
}

static struct value find_in_registers(const struct active_call *call, term_id id, unsigned size)
{
    const struct call_site *site = call->site;
    for (int number = 0; number < REGISTER_LIMIT; number++) {
        struct value held = register_value(call, number);
        term_id holder = site->trace.registers[number];
        uint64_t offset;
        if (held.is_known && holder != NO_TERM && holds(&site->terms, holder, id, size, &offset))
            return certain(held.bits - offset);
    }
    return UNKNOWN;
}

/* The place may be one of the call's arguments, which the callee is free to change. */
static struct value find_in_stores(struct active_call *call, term_id id, unsigned size, int depth)
{
    const struct call_site *site = call->site;
    for (size_t i = 0; i < site->trace.stores.count; i++) {
        const struct store *store = &site->trace.stores.items[i];
        uint64_t offset;
        if (store->size < size || !holds(&site->terms, store->value, id, size, &offset))
            continue;
        struct value address = evaluate(call, store->address, WORD, depth);
        if (!address.is_known || last_store_to(call, i + 1, address.bits, size, depth))
            continue;
        struct value held = read_memory(call, address, size, false);
        held.bits -= offset;
        if (held.is_known)
            return held;
    }
    return UNKNOWN;
}

/* ---- A term from its parts ---- */

static struct value evaluate_binary(struct active_call *call, const struct term *term,
                                    unsigned size, int depth)
{
    bool sets_byte = term->kind == TERM_SET_LOW_BYTE;
    if (sets_byte && size == 1)
        return evaluate(call, term->right, 1, depth);
    unsigned needed = term->kind <= TERM_XOR ? size : WORD;
    struct value left = evaluate(call, term->left, needed, depth);
    struct value right = evaluate(call, term->right, sets_byte ? 1 : needed, depth);
    struct value result = {.may_have_changed = left.may_have_changed || right.may_have_changed};
    result.is_known = left.is_known && right.is_known &&
                      term_compute(term->kind, left.bits, right.bits, &result.bits);
    return result;
}

static struct value evaluate_parts(struct active_call *call, const struct term *term, unsigned size,
                                   int depth)
{
    switch (term->kind) {
    case TERM_FILE_ADDRESS:
        return certain(call->bias + term->number);
    case TERM_OPAQUE:
        return UNKNOWN;
    case TERM_REGISTER:
        return register_value(call, term->number);
    case TERM_FRAME_ADDRESS:
        return call->frame_end ? certain(call->frame_end) : UNKNOWN;
    case TERM_ENTRY_ARGUMENT:
        return call->outer ? active_call_argument(call->outer, term->number, size) : UNKNOWN;
    case TERM_LOAD:
    case TERM_KEPT_LOAD:
        return evaluate_load(call, term, depth);
    case TERM_ZERO_EXTEND:
    case TERM_SIGN_EXTEND: {
        struct value value = evaluate(call, term->left, smaller(size, term->size), depth);
        value.bits = term->kind == TERM_ZERO_EXTEND ? zero_extended(value.bits, term->size)
                                                    : sign_extended(value.bits, term->size);
        return value;
    }
    default:
        return evaluate_binary(call, term, size, depth);
    }
}

static struct value evaluate(struct active_call *call, term_id id, unsigned size, int depth)
{
    const term_table *terms = &call->site->terms;
    if (id == NO_TERM || depth > DEPTH_LIMIT)
        return UNKNOWN;
    const struct term *term = term_at(terms, id);
    if (term->kind == TERM_CONSTANT)
        return certain(term->number);
    if (!call->evaluations)
        call->evaluations = xcalloc(terms->count * SIZE_COUNT, sizeof *call->evaluations);
    struct evaluation *evaluation =
        &call->evaluations[(size_t)(id - 1) * SIZE_COUNT + __builtin_ctz(size)];
    if (evaluation->has_begun)
        return evaluation->value;
    evaluation->has_begun = true;
    struct value value = find_in_registers(call, id, size);
    if (!value.is_known)
        value = evaluate_parts(call, term, size, depth + 1);
    if (!value.is_known)
        value = find_in_stores(call, id, size, depth + 1);
    return evaluation->value = value;
}

/* ---- Arguments ---- */

static struct value stack_argument(struct active_call *call, unsigned index, unsigned size)
{
    const struct call_site *site = call->site;
    uint64_t slot = index - site->convention->argument_register_count;
    uint64_t address = call->stack_arguments + slot * STACK_SLOT_SIZE;
    const struct store *store = last_store_to(call, 0, address, size, 0);
    struct value value = UNKNOWN;
    if (store && store->size >= size && evaluate(call, store->address, WORD, 0).bits == address)
        value = evaluate(call, store->value, size, 0);
    /* A function that ends in a jump passes on the slots that it has not written. */
    else if (!store && site->trace.begins_at_entry && call->outer &&
             call->outer->stack_arguments == call->stack_arguments)
        value = active_call_argument(call->outer, index, size);
    if (value.is_known && !value.may_have_changed)
        return value;
    /* The slot belongs to the callee now, but is nearer to the truth than a variable. */
    struct value held = read_memory(call, certain(address), size, false);
    return held.is_known ? held : value;
}

static struct value decoded_argument(struct active_call *call, unsigned index, unsigned size)
{
    const struct calling_convention *convention = call->site->convention;
    if (index >= convention->argument_register_count)
        return stack_argument(call, index, size);
    return evaluate(call, call->site->trace.registers[convention->argument_registers[index]], size,
                    0);
}

struct value active_call_argument(struct active_call *call, unsigned index, unsigned size)
{
    if (index >= ARGUMENT_LIMIT)
        return UNKNOWN;
    struct value described = evaluate(call, call->site->described[index], size, 0);
    struct value decoded = decoded_argument(call, index, size);
    if (!described.is_known || !decoded.is_known)
        return described.is_known ? described : decoded;
    /* Compilers make mistakes in DWARF, so it does not win even against a variable. */
    if (zero_extended(described.bits ^ decoded.bits, size) != 0)
        return UNKNOWN;
    return described.may_have_changed ? decoded : described;
}

void active_call_forget(struct active_call *call)
{
    free(call->evaluations);
    call->evaluations = NULL;
}
