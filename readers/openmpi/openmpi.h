/* One reading of an Open MPI process, shared by the parts of its reader. */
#ifndef MPIQ_READERS_OPENMPI_OPENMPI_H
#define MPIQ_READERS_OPENMPI_OPENMPI_H

#include "readers/openmpi/opal.h"

/* What the reader knows of a communicator besides its model_comm, at the same position. */
struct comm_notes {
    struct view view;
    uint32_t index; /* in ompi_mpi_communicators */
    int holders;    /* requests and files that have a reference on it */
    size_t queued[MODEL_QUEUES];
    uint32_t posted;   /* receives posted so far */
    struct view peers; /* ob1's array of per-peer structures */
    bool may_overtake; /* its messages carry no sequence numbers */
};

struct openmpi {
    struct opal opal;
    struct target *target;
    const struct openmpi_layout *layout;
    struct model *model;

    bool is_over_ucx; /* Its point-to-point layer is ucx. */

    struct opal_array comm_table;
    uint32_t job;
    address_map world_procs; /* ompi_proc_t -> world rank */
    mqs_taddr_t latest_group;
    int_list latest_group_ranks;

    LIST_OF(struct comm_notes) notes;
    address_map comms;            /* handle -> position in model->comms and in notes */
    address_map posted;           /* the receives that are in ob1's matching lists */
    address_map waited;           /* ompi_wait_sync_t -> position in model->requests */
    address_map datatypes_in_use; /* each reference of ob1's requests, if datatypes are wanted */
};

/* Notes a problem in the model; gives the extent of a list whose reading ended with it. */
static inline enum extent openmpi_extent(struct openmpi *mpi, enum problem problem)
{
    model_note_problem(mpi->model, problem, NULL);
    return problem ? EXTENT_PARTIAL : EXTENT_WHOLE;
}

/* The same, for a list that is read in several parts. It starts as EXTENT_WHOLE. */
static inline void openmpi_limit(struct openmpi *mpi, enum extent *extent, enum problem problem)
{
    if (problem && *extent == EXTENT_WHOLE)
        *extent = EXTENT_PARTIAL;
    model_note_problem(mpi->model, problem, NULL);
}

static inline uint64_t openmpi_scramble(uint64_t value)
{
    value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 29;
}

/* Mixes a counter or a state into the model's progress. The order of calls does not matter, and
 * every bit of both arguments does. */
static inline void openmpi_count_progress(struct openmpi *mpi, mqs_taddr_t where, uint64_t value)
{
    mpi->model->progress += openmpi_scramble(openmpi_scramble(where) + value);
}

/* build.c: finds a layout that agrees with the process; sets the communicator table. */
bool openmpi_find_layout(struct openmpi *mpi);
bool openmpi_fits_ob1(struct openmpi *mpi);

/* groups.c */
enum problem openmpi_read_world(struct openmpi *mpi);
int_list openmpi_read_group(struct openmpi *mpi, mqs_taddr_t address);
/* The same, but it gives the problem to the caller and not to the model. */
int_list openmpi_group_members(struct openmpi *mpi, mqs_taddr_t address, enum problem *problem);

/* datatypes.c: names or describes an operation's datatype. Gives its size, or -1. */
int64_t openmpi_describe_datatype(struct openmpi *mpi, mqs_taddr_t address,
                                  struct mpidbg_operation_t *operation);

/* comms.c */
void openmpi_read_comms(struct openmpi *mpi);
struct model_comm *openmpi_comm(const struct openmpi *mpi, mqs_taddr_t handle);
struct comm_notes *openmpi_notes(const struct openmpi *mpi, const struct model_comm *comm);
void openmpi_comm_name(struct openmpi *mpi, struct view *comm, char name[OPENMPI_NAME_WIDTH]);
void openmpi_mark_freed_comms(struct openmpi *mpi);

/* attributes.c: the value of one entry in a table of attributes. */
struct openmpi_attribute {
    int keyval;
    bool is_pointer;
    mqs_taddr_t pointer;
    int64_t number;
};
enum problem openmpi_read_attribute(struct openmpi *mpi, mqs_taddr_t address,
                                    struct openmpi_attribute *attribute);

/* topology.c, attributes.c, derived.c, errhandlers.c */
void openmpi_read_topology(struct openmpi *mpi, struct model_comm *comm);
void openmpi_read_attributes(struct openmpi *mpi, struct model_comm *comm);
void openmpi_read_windows_and_files(struct openmpi *mpi);
void openmpi_read_errhandlers(struct openmpi *mpi);

/* ob1_matching.c: unexpected messages, counters, and which receives are posted. */
void ob1_read_matching(struct openmpi *mpi);

/* ob1_requests.c: sends and receives, as requests and as queues. It calls ob1_read_matching. */
void ob1_read_requests(struct openmpi *mpi);
/* Whether a request is a matched probe that holds a message; if so, it gives the status. */
bool ob1_holds_message(struct openmpi *mpi, mqs_taddr_t address, struct mpidbg_status_t *status);

/* requests.c: what all kinds of request share, and the kinds that are not ob1's. */
bool openmpi_request_is_live(struct openmpi *mpi, struct view *request);
struct model_request *openmpi_add_request(struct openmpi *mpi, struct view *request);
void openmpi_note_wait(struct openmpi *mpi, struct view *request); /* of the one just added */
void openmpi_read_other_requests(struct openmpi *mpi);
void openmpi_read_request_at(struct openmpi *mpi, mqs_taddr_t address);
struct mpidbg_status_t openmpi_status(const struct openmpi *mpi, struct view *view, int offset);

/* request_pools.c: adds the address of everything that may be a request and is not the
 * point-to-point layer's. If some may be missing, it limits the extent of the model's requests. */
void openmpi_find_requests(struct openmpi *mpi, address_map *found);

/* heap.c: adds the objects of a class that are in the heaps and pass a test, which is given a
 * view of `size` bytes. It returns false if some may be missing. */
typedef bool heap_test(struct openmpi *mpi, struct view *object);
bool openmpi_search_heap(struct openmpi *mpi, mqs_taddr_t class_address, size_t size,
                         heap_test *test, address_map *found);

/* unlisted.c: whether an incomplete request may exist that is not listed, and whether collectives
 * may go by other ways than point-to-point messages. */
bool openmpi_may_have_windows(struct openmpi *mpi);
bool openmpi_may_hide_requests(struct openmpi *mpi);
bool openmpi_may_hide_collectives(struct openmpi *mpi);

/* waits.c: the calls that have marked the requests they wait on. */
void openmpi_read_waits(struct openmpi *mpi);

#endif
