/* LLVM gives the places of variables from the stack pointer as the prologue leaves it. A call with
 * more than six arguments, such as MPI_Recv, pushes the others and so moves it further. */
#include "debugger_shim/processors/x86_64_pushes.h"

#include "debugger_shim/elf/frame_rules.h"
#include "debugger_shim/elf/libdwarf_api.h"
#include "debugger_shim/processors/x86_64.h"

#include <string.h>

/* A prologue that probes the stack moves it by whole pages, which no call's arguments do. */
enum { RETURN_ADDRESS_SIZE = 8, PUSHED_LIMIT = 4096 };

/* How far the stack pointer is below the frame's address. */
struct depths {
    uint64_t at_address, in_body;
    bool has_frame_pointer; /* at the address, and then the depths say nothing */
};

/* LLVM says where registers are saved once the frame has its full size. A function that saves none
 * gets that size in one step. */
static bool read_depths(struct elf_file *file, uint64_t address, struct depths *depths)
{
    struct code_range range = unwind_range_at(file, address);
    if (!range.size)
        return false;
    struct frame_rules rules = frame_rules_of(file, range);
    uint64_t position = range.start, depth = RETURN_ADDRESS_SIZE, base = RSP;
    bool has_saved = false, has_moved = false;
    *depths = (struct depths){depth, depth, false};
    for (struct frame_rule rule; frame_rules_next(&rules, &rule);) {
        switch (rule.code) {
        case DW_CFA_advance_loc:
        case DW_CFA_advance_loc1:
        case DW_CFA_advance_loc2:
        case DW_CFA_advance_loc4:
            position += rule.operands[0];
            break;
        case DW_CFA_def_cfa:
            base = rule.operands[0];
            depth = rule.operands[1];
            break;
        case DW_CFA_def_cfa_register:
            base = rule.operands[0];
            break;
        case DW_CFA_def_cfa_offset:
            depth = rule.operands[0];
            depths->in_body = has_moved ? depths->in_body : depth;
            has_moved = true;
            break;
        case DW_CFA_offset:
            depths->in_body = has_saved ? depths->in_body : depth;
            has_saved = has_moved = true;
            break;
        case DW_CFA_def_cfa_expression:
        case DW_CFA_restore_state:
            if (position <= address)
                return false;
            break;
        default:
            break;
        }
        if (position <= address) {
            depths->at_address = depth;
            depths->has_frame_pointer = base != RSP;
        }
    }
    return !rules.cursor.failed;
}

/* With a frame pointer, the rules do not follow the stack pointer. But LLVM takes the arguments off
 * again directly after the call. */
static bool size_taken_off(const struct elf_file *file, uint64_t return_address, uint64_t *size)
{
    enum { POP = 0x58, REGISTER_BITS = 7 };
    struct bytes code = elf_file_bytes_at(file, return_address);
    if (code.size < 7 || (code.data[0] & ~REGISTER_BITS) == POP)
        return false;
    if (!memcmp(code.data, "\x48\x83\xc4", 3)) /* add $BYTE, %rsp */
        *size = code.data[3];
    else if (!memcmp(code.data, "\x48\x81\xc4", 3)) /* add $LONG, %rsp */
        *size = decode_unsigned(code.data + 3, 4, false);
    else if (!memcmp(code.data, "\x48\x83\xec\x80", 4)) /* sub $-128, %rsp */
        *size = 128;
    return true;
}

bool x86_64_pushed_arguments(struct elf_file *file, uint64_t pc, bool is_return_address,
                             uint64_t *size)
{
    struct depths depths;
    *size = 0;
    if (!read_depths(file, pc - is_return_address, &depths))
        return false;
    if (depths.has_frame_pointer)
        return !is_return_address || size_taken_off(file, pc, size);
    *size = depths.at_address - depths.in_body;
    return *size < PUSHED_LIMIT;
}
