#include "snapshot/migrate.h"

#include "profiles/profile.h"

void record_migrate(struct rank_record *record)
{
    /* The first release saved only the frames from which a thread's state follows. */
    FOR_EACH_ITEM (thread, record->threads)
        if (!is_known(thread->mpi_state))
            thread->mpi_state.bits |= profile_mpi_state(thread);
}
