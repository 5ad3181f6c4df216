#include "debugger_shim/process/threads_outside.h"

#include "debugger_shim/process/process_private.h"

#include <stdlib.h>
#include <string.h>

/* The line ends in "SP PC", unless it is "running". */
bool thread_read_position(const struct process *process, pid_t thread, struct registers *registers)
{
    char *text = procfs_read(thread, "syscall", NULL);
    char *pc = text ? strrchr(text, ' ') : NULL;
    char *sp = pc ? memrchr(text, ' ', pc - text) : NULL;
    bool found = sp != NULL;
    if (found)
        registers_from_position(registers, process->machine, strtoull(pc, NULL, 16),
                                strtoull(sp, NULL, 16));
    free(text);
    return found;
}

bool process_take_held_threads(struct process *process)
{
    pid_list threads = procfs_threads(process->facts.pid);
    bool is_held = true;
    process->threads.count = 0;
    FOR_EACH_ITEM (id, threads) {
        struct task_status status;
        if (!procfs_status(*id, &status) || procfs_state_is_dead(status.state))
            continue;
        struct thread *thread = vector_append(&process->threads);
        *thread = (struct thread){.id = *id};
        is_held &= status.state == 't' && thread_read_position(process, *id, &thread->registers);
    }
    free(threads.items);
    if (!is_held)
        process->threads.count = 0;
    process->facts.was_stopped = process->threads.count > 0;
    return process->facts.was_stopped;
}

/* NSpid has the thread's id in each namespace from ours inwards. */
pid_t thread_inner_id(const struct process *process, pid_t thread)
{
    char *text = process->facts.is_core ? NULL : procfs_read(thread, "status", NULL);
    char *line = text ? strstr(text, "\nNSpid:") : NULL;
    const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
    pid_t inner = last ? (pid_t)strtol(last, NULL, 10) : thread;
    free(text);
    return inner;
}
