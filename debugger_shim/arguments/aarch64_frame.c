/* Which slots of its frame an aarch64 function makes pointers to. Compilers move the stack pointer
 * once, at the start, and then address slots from it as well as from the frame pointer. Whatever
 * does not fit that picture exposes the whole frame. */
#include "debugger_shim/processors/aarch64.h"

static const int64_t NOTHING_EXPOSED = INT32_MAX;

static bool is_frame_base(const struct frame_exposure *exposure, unsigned number)
{
    return number == STACK_POINTER || (number == FRAME_POINTER && exposure->has_frame_pointer);
}

/* A move upwards belongs to a way out of the function, and the code after that still has the frame.
 */
static void move_stack_pointer(struct frame_exposure *exposure, int64_t change)
{
    if (change >= 0)
        return;
    exposure->depth -= change;
    exposure->is_whole |= exposure->has_frame_pointer && exposure->lowest != NOTHING_EXPOSED;
}

static void note_pointer(struct frame_exposure *exposure, unsigned base, int64_t offset)
{
    if (base == STACK_POINTER)
        offset -= exposure->depth - exposure->frame_pointer_depth;
    /* From the frame's upper end, GCC reaches arrays by negative offsets. */
    if (!exposure->has_frame_pointer || offset >= exposure->frame_pointer_depth)
        exposure->is_whole = true;
    else if (offset < exposure->lowest)
        exposure->lowest = offset;
}

/* ADD and SUB with a constant, which is also how the stack pointer is copied. */
static void note_addition(struct frame_exposure *exposure, uint32_t word)
{
    unsigned target = target_field(word), base = first_field(word);
    bool is_shifted = bit_of(word, 22);
    int64_t amount = (int64_t)bits_of(word, 21, 10) << (is_shifted ? 12 : 0);
    amount = bit_of(word, 30) ? -amount : amount;
    if (bit_of(word, 29) && target == ZERO_REGISTER)
        return; /* a comparison */
    if (target == STACK_POINTER && base == STACK_POINTER) {
        move_stack_pointer(exposure, amount);
    } else if (target == FRAME_POINTER && base == STACK_POINTER && !exposure->has_frame_pointer) {
        exposure->has_frame_pointer = true;
        exposure->frame_pointer_depth = exposure->depth - amount;
        exposure->lowest = NOTHING_EXPOSED;
    } else if (is_frame_base(exposure, target) || (is_shifted && is_frame_base(exposure, base))) {
        exposure->is_whole = true;
    } else if (is_frame_base(exposure, base)) {
        note_pointer(exposure, base, amount);
    }
}

static void note_access(struct frame_exposure *exposure, uint32_t word,
                        const struct memory_access *access)
{
    unsigned base = first_field(word);
    if (base == STACK_POINTER)
        move_stack_pointer(exposure, access->base_change);
    else if (is_frame_base(exposure, base) && access->base_change)
        exposure->is_whole = true;
    if (is_frame_base(exposure, base) && access->is_indexed)
        exposure->is_whole = true;
    /* The frame pointer is restored together with the return address, and is otherwise left alone.
     */
    bool restores = access->is_load && access->is_pair && extra_field(word) == LINK_REGISTER;
    bool names_it = target_field(word) == FRAME_POINTER ||
                    (access->is_pair && extra_field(word) == FRAME_POINTER);
    if (exposure->has_frame_pointer && names_it && !access->is_vector && !restores)
        exposure->is_whole = true;
}

/* Some of the fields are not registers in every class, which can only expose too much. */
static bool may_name_frame_base(const struct frame_exposure *exposure, uint32_t word)
{
    bool with_constant = (word & 0x1c000000) == 0x10000000;
    bool with_registers = (word & 0x0e000000) == 0x0a000000;
    bool has_first = with_registers || (word & 0x1e800000) == 0x12000000; /* or AND, UBFM */
    if ((word & 0x1fe00000) == 0x0b200000) /* ADD and SUB with an extended register */
        if (first_field(word) == STACK_POINTER ||
            (target_field(word) == STACK_POINTER && !bit_of(word, 29)))
            return true;
    if ((word & 0x1f800000) == 0x12000000 && bits_of(word, 30, 29) != 3) /* as in aligning it */
        if (target_field(word) == STACK_POINTER)
            return true;
    if ((word & 0xffa0f800) == 0x04205000) /* ADDVL and ADDPL, for scalable vectors */
        return is_frame_base(exposure, second_field(word)) ||
               is_frame_base(exposure, target_field(word));
    return exposure->has_frame_pointer &&
           (((with_constant || with_registers) && target_field(word) == FRAME_POINTER) ||
            (has_first && first_field(word) == FRAME_POINTER) ||
            (with_registers && second_field(word) == FRAME_POINTER));
}

void aarch64_note_exposure(struct frame_exposure *exposure, const cs_insn *instruction,
                           const cs_insn *previous)
{
    (void)previous;
    uint32_t word = word_of(instruction);
    struct memory_access access;
    if ((word & 0x1f800000) == 0x11000000)
        note_addition(exposure, word);
    else if (aarch64_memory_access(word, &access))
        note_access(exposure, word, &access);
    else if (may_name_frame_base(exposure, word))
        exposure->is_whole = true;
}
