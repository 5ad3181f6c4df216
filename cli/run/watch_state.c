#include "cli/run/watch_state.h"

#include "collect/child.h"
#include "debugger_shim/process/procfs.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct watch_state *watch_state_open(int descriptor)
{
    struct watch_state *state =
        mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return state != MAP_FAILED && fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 ? state : NULL;
}

struct watch_state *watch_state_create(void)
{
    /* If mpiq was started without a standard stream, the memory must not take its place. */
    int first = memfd_create("mpiq-watch", MFD_CLOEXEC);
    int descriptor = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(first);
    struct watch_state *state =
        ftruncate(descriptor, sizeof *state) == 0 ? watch_state_open(descriptor) : NULL;
    if (state) {
        state->descriptor = descriptor;
        state->started = state->last_movement = monotonic_seconds();
    }
    return state;
}

bool has_failed_reads(const struct watch_state *state)
{
    for (size_t i = 0; i < FAILED_READ_LIMIT && i < state->failed_read_count; i++)
        if (state->failed_reads[i].retry_at > 0 &&
            !process_has_ended(state->failed_reads[i].read.pid))
            return true;
    return false;
}
