/* MPIR_Process_t, which describes the job. */
#ifndef MPIQ_READERS_MPICH_PROCESS_H
#define MPIQ_READERS_MPICH_PROCESS_H

#include "readers/mpich/mpich.h"

enum { PROCESS_STATE = 0, PROCESS_RANK = 12, PROCESS_JOB_SIZE = 16 };
enum { PROCESS_LOCAL_RANK = 20, PROCESS_LOCAL_SIZE = 24 };
enum { PROCESS_STATE_NONE, PROCESS_STATE_STARTING, PROCESS_STATE_RUNNING };

/* Counted from layout.process.world. */
enum { PROCESS_SELF = 8, PROCESS_PARENT = 16 };

/* Counted from layout.process.attributes. */
enum {
    PROCESS_APPNUM = 0,
    PROCESS_HOST = 4,
    PROCESS_IO = 8,
    PROCESS_LAST_USED_CODE = 12,
    PROCESS_TAG_UB = 16,
    PROCESS_UNIVERSE_SIZE = 20,
    PROCESS_WTIME_IS_GLOBAL = 24,
    PROCESS_TAG_BITS = 28,
    PROCESS_ATTRIBUTES_SIZE = 32
};

static inline struct view mpich_process(struct mpich *mpi)
{
    return view_at(mpi->target, mpi->process,
                   (size_t)mpi->layout.process.attributes + PROCESS_ATTRIBUTES_SIZE);
}

#endif
