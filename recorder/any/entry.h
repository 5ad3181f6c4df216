/* The entries of libmpiq_record_any.so, one for each function that some recorder wraps. An entry
 * jumps on and leaves the stack as it is, so the recorder sees the program's own call. C cannot
 * promise that. Each jump goes through a `struct entry`, whose address it leaves in a scratch
 * register for select_and_jump. */
#ifndef MPIQ_RECORDER_ANY_ENTRY_H
#define MPIQ_RECORDER_ANY_ENTRY_H

struct entry {
    void *target; /* select_and_jump until the first call */
    const char *name;
};

/* Sets the entry's target, and gives it. */
__attribute__((visibility("hidden"))) void *select_target(struct entry *entry);

/* clang-format off */
#define ASSEMBLE_FUNCTION(name, code)                                                              \
    ".pushsection .text\n.p2align 4\n.globl " name "\n.type " name ", %function\n" name ":\n"      \
    ".cfi_startproc\n" code ".cfi_endproc\n.size " name ", .-" name "\n.popsection\n"

#define ENTRY(name)                                                                                \
    __asm__(".pushsection .rodata\n.Lname_" #name ": .asciz \"" #name "\"\n.popsection\n"          \
            ".pushsection .data\n.p2align 3\n"                                                     \
            ".Lentry_" #name ": .quad select_and_jump, .Lname_" #name "\n.popsection\n"            \
            ASSEMBLE_FUNCTION(#name, JUMP_THROUGH(".Lentry_" #name)));

/* SELECT_AND_JUMP keeps the registers that hold arguments; MPI passes no floating-point ones. */
#if defined __x86_64__

#define JUMP_THROUGH(entry) "endbr64\nlea " entry "(%rip), %r11\njmp *(%r11)\n"
#define SAVE(register) "push %" #register "\n.cfi_adjust_cfa_offset 8\n"
#define RESTORE(register) "pop %" #register "\n.cfi_adjust_cfa_offset -8\n"
#define SELECT_AND_JUMP                                                                            \
    "endbr64\n" SAVE(rax) SAVE(rdi) SAVE(rsi) SAVE(rdx) SAVE(rcx) SAVE(r8) SAVE(r9)                \
    "mov %r11, %rdi\ncall select_target\nmov %rax, %r11\n"                                         \
    RESTORE(r9) RESTORE(r8) RESTORE(rcx) RESTORE(rdx) RESTORE(rsi) RESTORE(rdi) RESTORE(rax)       \
    "jmp *%r11\n"

#elif defined __aarch64__

#define LANDING_PAD "hint #34\n"
#define JUMP_THROUGH(entry)                                                                        \
    LANDING_PAD "adrp x16, " entry "\nadd x16, x16, :lo12:" entry "\nldar x17, [x16]\nbr x17\n"
#define SELECT_AND_JUMP                                                                            \
    LANDING_PAD "stp x29, x30, [sp, -80]!\n"                                                       \
    ".cfi_def_cfa_offset 80\n.cfi_offset x29, -80\n.cfi_offset x30, -72\n"                         \
    "stp x0, x1, [sp, 16]\nstp x2, x3, [sp, 32]\nstp x4, x5, [sp, 48]\nstp x6, x7, [sp, 64]\n"     \
    "mov x0, x16\nbl select_target\nmov x17, x0\n"                                                 \
    "ldp x0, x1, [sp, 16]\nldp x2, x3, [sp, 32]\nldp x4, x5, [sp, 48]\nldp x6, x7, [sp, 64]\n"     \
    "ldp x29, x30, [sp], 80\n.cfi_def_cfa_offset 0\n.cfi_restore x29\n.cfi_restore x30\n"          \
    "br x17\n"

#endif
/* clang-format on */

#endif
