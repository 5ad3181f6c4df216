#include "snapshot/migrate.h"

#include <string.h>

/* The first release saved no `mpi_state`, and drew these conclusions from the frames. They are kept
 * apart from the profiles, so that its records keep their verdicts when the profiles change. */
static const struct {
    const char *prefix;
    enum mpi_state state;
} first_release_frames[] = {
    {"opal_progress", MPI_STATE_WAITING},
    {"ompi_request_default_wait", MPI_STATE_IN_WAIT_FUNCTION},
    {"ompi_sync_wait_mt", MPI_STATE_IN_WAIT_FUNCTION},
    {"mca_pml_ob1_recv", MPI_STATE_IN_WAIT_FUNCTION},
    {"mca_pml_ob1_send", MPI_STATE_IN_WAIT_FUNCTION},
    {"mca_pml_ob1_recv_frag", MPI_STATE_MATCHING},
    {"mca_pml_ob1_recv_req", MPI_STATE_MATCHING},
    {"mca_pml_ob1_send_request", MPI_STATE_MATCHING},
    {"ompi_comm_nextcid", MPI_STATE_MAKING_COMMUNICATOR},
    {"ompi_comm_activate", MPI_STATE_MAKING_COMMUNICATOR},
};

/* It runs for every frame of every rank, and nearly always ends at one of the first letters. */
static bool begins_with(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return !*prefix;
}

static unsigned first_release_state(const struct thread_record *thread)
{
    unsigned state = 0;
    bool in_matching_layer = false;
    FOR_EACH_ITEM (frame, thread->frames) {
        const char *function = or_empty(frame->function);
        for (size_t i = 0; i < COUNT_OF(first_release_frames); i++)
            if (begins_with(function, first_release_frames[i].prefix))
                state |= first_release_frames[i].state;
        /* The matching layer counts only inside the innermost progress frame. */
        if (!(state & MPI_STATE_WAITING))
            in_matching_layer |=
                begins_with(function, "mca_pml_") || strstr(or_empty(frame->module), "mca_pml_");
    }
    if (state & MPI_STATE_WAITING && in_matching_layer)
        state |= MPI_STATE_MATCHING;
    return thread->spinning ? state | MPI_STATE_WAITING : state;
}

void record_migrate(struct rank_record *record)
{
    FOR_EACH_ITEM (thread, record->threads)
        if (!is_known(thread->mpi_state))
            thread->mpi_state.bits |= first_release_state(thread);
}
