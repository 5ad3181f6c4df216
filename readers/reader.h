/* The boundary between the runtimes and the two interfaces. A new MPI is one more reader. */
#ifndef MPIQ_READERS_READER_H
#define MPIQ_READERS_READER_H

#include "readers/model.h"
#include "readers/target.h"

/* How much to read. Each depth includes those before it; a reader may read more than is asked. */
enum depth {
    /* Runtime, phase, capabilities and predefined handles, at a cost that long queues do not raise.
     * Registry records also give their progress, and calls without their objects. */
    DEPTH_SUMMARY,
    DEPTH_PROCESS, /* whether queues exist */
    DEPTH_QUEUES,  /* communicators, their groups, queues and collective counts */
    DEPTH_ALL
};

/* Readers keep nothing between calls: the process may have run, or loaded its MPI, since. */
struct reader {
    /* Whether the target holds this runtime, judging by symbols alone. */
    bool (*is_present)(const struct target *target);

    /* Fills an empty model with all that can be read, and notes the first problem in it. A list
     * that was cut short is EXTENT_PARTIAL. Failed allocations need only end the work early: the
     * caller sees them in the arenas. Last, it reads each kind for which model_wants is true, by
     * one function for each. Damage in those cuts their lists short, and is no problem of the
     * process's queues. */
    void (*read)(struct target *target, enum depth depth, struct model *model);

    /* Decodes the MPI_Status at `address`; PROBLEM_NOT_FOUND if it cannot be one. */
    enum problem (*read_status)(struct target *target, mqs_taddr_t address,
                                struct mpidbg_status_t *status);

    /* For a runtime that keeps no list of some requests, or else NULL: adds the request with this
     * handle, if there is one, to a model that lacks it. */
    void (*read_request)(struct target *target, mqs_taddr_t handle, struct model *model);

    /* The same for an on-demand kind whose list is not whole, or else NULL. It adds a datatype's
     * parts too. PROBLEM_NOT_FOUND says that the value is surely no such object. */
    enum problem (*read_object)(struct target *target, enum mpidbg_object_kind_t kind,
                                mqs_taddr_t handle, struct model *model);
};

extern const struct reader openmpi_reader;
extern const struct reader mpich_reader;
extern const struct reader registry_reader;

/* Adds to a finished model of an MPI's own structures what a finished model of the recorder's
 * records for the same process knows besides. `own` takes over the memory of `recorded`, which must
 * not be used or released afterwards. */
void model_add_recorded(struct model *own, struct model *recorded);

/* One finished reading of the process, by every reader that knows it; NULL when out of memory. */
struct model *read_process(const struct host *host, enum depth depth);

/* The same at DEPTH_ALL, with the on-demand kinds that have their bit, 1 << kind, in `kinds`. */
struct model *read_process_with_kinds(const struct host *host, unsigned kinds);

/* The registry's records alone, at DEPTH_SUMMARY, if they are in use; or else all of the process.
 */
struct model *read_progress(const struct host *host);

/* Looks for an object that a model of this process lacks, and adds it. */
enum problem read_unlisted(const struct host *host, enum mpidbg_object_kind_t kind,
                           mqs_taddr_t handle, struct model *model);

/* Whether any reader knows the image. Only the host's image and its callbacks are used. */
bool has_known_runtime(const struct host *host);

enum problem read_status(const struct host *host, mqs_taddr_t address,
                         struct mpidbg_status_t *status);

#endif
