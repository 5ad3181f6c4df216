/* Child processes that end with mpiq: its worker, and the cluster's own tools. */
#ifndef MPIQ_COLLECT_CHILD_H
#define MPIQ_COLLECT_CHILD_H

#include "support/error.h"

#include <sys/types.h>

double monotonic_seconds(void);
void sleep_until(double moment);

/* In a new child: gives it a process group of its own, no input and default signal handling, and
 * has it sent `farewell` when its parent ends. */
void child_detach(pid_t parent, int farewell);

/* Kills the child's process group, and gives the child's wait status. One that is stuck in the
 * kernel cannot be reaped, and is left. */
int child_kill(pid_t child);

enum { TOOL_OUTPUT, TOOL_MESSAGES, TOOL_STREAMS };

struct tool {
    pid_t pid;
    int streams[TOOL_STREAMS]; /* to read from; -1 once closed */
};

/* Runs a program from PATH, without a shell. If it cannot, it says why on TOOL_MESSAGES. Root
 * may name a `user` to run it as, who then sees only a few of root's variables; others give NULL.
 */
bool tool_start(struct tool *tool, char *const *words, const uid_t *user, struct error *error);

/* Like read(2), but closes the stream at its end, and then gives 0. */
size_t tool_read(struct tool *tool, int stream, char *bytes, size_t size);
bool tool_has_ended(const struct tool *tool);

/* Asks a tool that still runs to end, so that srun can cancel its step. */
void tool_interrupt(const struct tool *tool);

/* Kills it unless it ends by the deadline. Gives its wait status. */
int tool_stop(struct tool *tool, double deadline);

/* What a short command prints, which the caller frees; NULL if it fails. */
char *tool_output(char *const *words, double timeout, struct error *error);

#endif
