#include "debugger_shim/process/kernel_abi.h"

#include "debugger_shim/process/process_private.h"
#include "debugger_shim/processors/processor.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SYSTEM_CALL_NUMBERS = 512, TRAP_NUMBERS = 20 };

/* Registers go by their DWARF numbers. */
struct kernel_abi {
    int machine;
    const char *instruction; /* that makes a system call */
    size_t instruction_size;
    int number_register, result_register, argument_registers[6];
    unsigned char kinds[SYSTEM_CALL_NUMBERS]; /* enum system_call_kind, by number */

    /* Offsets in a signal's frame. That of the trap's number is 0 if there is none. */
    uint64_t siginfo_at, mask_at, pc_at, trap_at;
    unsigned char trap_signals[TRAP_NUMBERS];
};

/* clang-format off */
static const struct kernel_abi abis[] = {
    {.machine = EM_X86_64, .instruction = "\x0f\x05", .instruction_size = 2,
     .number_register = 0, .result_register = 0,
     .argument_registers = {5, 4, 1, 10, 8, 9},
     .kinds = {
        /* read, pread64, readv, accept, recvfrom, recvmsg, accept4, preadv */
        [0] = SYSTEM_CALL_READ, [17] = SYSTEM_CALL_READ, [19] = SYSTEM_CALL_READ,
        [43] = SYSTEM_CALL_READ, [45] = SYSTEM_CALL_READ, [47] = SYSTEM_CALL_READ,
        [288] = SYSTEM_CALL_READ, [295] = SYSTEM_CALL_READ,
        /* write, pwrite64, writev, sendto, sendmsg, fsync, fdatasync, pwritev */
        [1] = SYSTEM_CALL_WRITE, [18] = SYSTEM_CALL_WRITE, [20] = SYSTEM_CALL_WRITE,
        [44] = SYSTEM_CALL_WRITE, [46] = SYSTEM_CALL_WRITE, [74] = SYSTEM_CALL_WRITE,
        [75] = SYSTEM_CALL_WRITE, [296] = SYSTEM_CALL_WRITE,
        [257] = SYSTEM_CALL_OPEN_AT, [73] = SYSTEM_CALL_FLOCK, [72] = SYSTEM_CALL_FCNTL,
        [35] = SYSTEM_CALL_SLEEP, [230] = SYSTEM_CALL_SLEEP,
        [34] = SYSTEM_CALL_PAUSE, [130] = SYSTEM_CALL_PAUSE, [128] = SYSTEM_CALL_SIGTIMEDWAIT,
        [7] = SYSTEM_CALL_POLL, [271] = SYSTEM_CALL_PPOLL,
        [23] = SYSTEM_CALL_SELECT, [270] = SYSTEM_CALL_SELECT,
        [232] = SYSTEM_CALL_EPOLL_WAIT, [281] = SYSTEM_CALL_EPOLL_WAIT,
        [61] = SYSTEM_CALL_WAIT_FOR_CHILD, [247] = SYSTEM_CALL_WAIT_FOR_CHILD,
        [202] = SYSTEM_CALL_FUTEX, [219] = SYSTEM_CALL_RESTART},
     .siginfo_at = 304, .mask_at = 296, .pc_at = 168, .trap_at = 200,
     /* Trap 0 is a division by zero, and also what a thread that never faulted has. */
     .trap_signals = {[6] = SIGILL, [13] = SIGSEGV, [14] = SIGSEGV, [16] = SIGFPE, [19] = SIGFPE}},

    {.machine = EM_AARCH64, .instruction = "\x01\x00\x00\xd4", .instruction_size = 4,
     .number_register = 8, .result_register = 0,
     .argument_registers = {0, 1, 2, 3, 4, 5},
     .kinds = {
        /* The same calls, in the same order. It has only the later forms of some. */
        [63] = SYSTEM_CALL_READ, [67] = SYSTEM_CALL_READ, [65] = SYSTEM_CALL_READ,
        [202] = SYSTEM_CALL_READ, [207] = SYSTEM_CALL_READ, [212] = SYSTEM_CALL_READ,
        [242] = SYSTEM_CALL_READ, [69] = SYSTEM_CALL_READ,
        [64] = SYSTEM_CALL_WRITE, [68] = SYSTEM_CALL_WRITE, [66] = SYSTEM_CALL_WRITE,
        [206] = SYSTEM_CALL_WRITE, [211] = SYSTEM_CALL_WRITE, [82] = SYSTEM_CALL_WRITE,
        [83] = SYSTEM_CALL_WRITE, [70] = SYSTEM_CALL_WRITE,
        [56] = SYSTEM_CALL_OPEN_AT, [32] = SYSTEM_CALL_FLOCK, [25] = SYSTEM_CALL_FCNTL,
        [101] = SYSTEM_CALL_SLEEP, [115] = SYSTEM_CALL_SLEEP,
        [133] = SYSTEM_CALL_PAUSE, [137] = SYSTEM_CALL_SIGTIMEDWAIT,
        [73] = SYSTEM_CALL_PPOLL, [72] = SYSTEM_CALL_SELECT, [22] = SYSTEM_CALL_EPOLL_WAIT,
        [260] = SYSTEM_CALL_WAIT_FOR_CHILD, [95] = SYSTEM_CALL_WAIT_FOR_CHILD,
        [98] = SYSTEM_CALL_FUTEX, [128] = SYSTEM_CALL_RESTART},
     .siginfo_at = 0, .mask_at = 168, .pc_at = 568},
};
/* clang-format on */

/* NULL for another processor, or for a 32-bit program. */
static const struct kernel_abi *abi_of(const struct process *process)
{
    for (size_t i = 0; i < COUNT_OF(abis); i++)
        if (abis[i].machine == process->machine && process->facts.pointer_size == 8)
            return &abis[i];
    return NULL;
}

static enum system_call_kind kind_of(const struct kernel_abi *abi, uint64_t number)
{
    return number < SYSTEM_CALL_NUMBERS && abi->kinds[number] ? abi->kinds[number]
                                                              : SYSTEM_CALL_OTHER;
}

static bool has_instruction(struct process *process, const struct kernel_abi *abi, uint64_t address)
{
    const struct module *module = module_at(process, address);
    struct bytes code = module && module->file
                            ? elf_file_bytes_at(module->file, address - module->bias)
                            : (struct bytes){0};
    return code.data && code.size >= abi->instruction_size &&
           !memcmp(code.data, abi->instruction, abi->instruction_size);
}

/* The kernel marks a call that it will restart with a number from 512 to 516. */
static bool was_interrupted(int64_t result)
{
    return result == -EINTR || (result >= -516 && result <= -512);
}

/* A thread in uninterruptible sleep does not stop, and so shows no registers. The kernel's line is
 * "NUMBER ARGUMENT... SP PC", with a number of -1 in a page fault. */
static struct system_call ask_kernel(const struct kernel_abi *abi, pid_t thread)
{
    struct system_call call = {.kind = SYSTEM_CALL_OTHER, .is_unfinished = true};
    char *text = procfs_read(thread, "syscall", NULL), *field = text;
    uint64_t number = text ? strtoull(text, &field, 10) : 0;
    if (field != text) {
        call.kind = kind_of(abi, number);
        for (size_t i = 0; i < COUNT_OF(call.arguments); i++)
            call.arguments[i] = strtoull(field, &field, 16);
    }
    free(text);
    return call;
}

struct system_call system_call_of(struct process *process, const struct thread *thread)
{
    const struct kernel_abi *abi = abi_of(process);
    const struct registers *registers = &thread->registers;
    struct system_call call = {.kind = SYSTEM_CALL_NONE};
    if (!abi || !registers->known)
        return call;
    if (!(registers->known >> abi->number_register & 1))
        return process->facts.is_core ? call : ask_kernel(abi, thread->id);

    const uint64_t *values = registers->values;
    uint64_t pc = values[registers->processor->program_counter],
             number = values[abi->number_register];
    for (size_t i = 0; i < COUNT_OF(call.arguments); i++)
        call.arguments[i] = values[abi->argument_registers[i]];
    /* To restart a call, the kernel sets the thread back to the instruction that made it. */
    if (has_instruction(process, abi, pc)) {
        call.kind = kind_of(abi, number);
        call.is_unfinished = true;
        return call;
    }
    if (!has_instruction(process, abi, pc - abi->instruction_size))
        return call;
    if (abi->result_register == abi->number_register)
        number = registers->entered_by_system_call ? registers->system_call : UINT64_MAX;
    if (abi->result_register == abi->argument_registers[0])
        call.arguments[0] = UINT64_MAX;
    call.kind = kind_of(abi, number);
    call.is_unfinished = was_interrupted((int64_t)values[abi->result_register]);
    return call;
}

bool signal_frame_read(struct process *process, uint64_t sp, uint64_t interrupted_pc,
                       struct signal_frame *frame)
{
    const struct kernel_abi *abi = abi_of(process);
    uint64_t pc, trap = 0;
    int32_t info[3];
    if (!abi || !process_read_word(process, sp + abi->pc_at, &pc) || pc != interrupted_pc ||
        !process_read_word(process, sp + abi->mask_at, &frame->blocked_before) ||
        !process_read(process, sp + abi->siginfo_at, info, sizeof info) ||
        (abi->trap_at && !process_read_word(process, sp + abi->trap_at, &trap)))
        return false;
    frame->number = info[0];
    frame->error = info[1];
    frame->code = info[2];
    frame->fault_signal = trap < TRAP_NUMBERS ? abi->trap_signals[trap] : 0;
    return true;
}
