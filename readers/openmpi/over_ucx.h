/* Open MPI's `ucx` layer, which leaves matching to UCX and packs each envelope into UCX's tag. */
#ifndef MPIQ_READERS_OPENMPI_OVER_UCX_H
#define MPIQ_READERS_OPENMPI_OVER_UCX_H

#include "readers/openmpi/openmpi.h"
#include "readers/ucx/ucx.h"

/* One reading of that layer. */
struct over_ucx {
    struct openmpi *mpi;
    struct view module; /* the beginning of ompi_pml_ucx */
    struct ucx_worker worker;
    struct network network;
    address_map contexts;   /* a communicator's index -> its position in model->comms */
    address_map *endpoints; /* for each communicator: endpoint -> peer; read when first needed */
    address_map started;    /* a UCX request -> the persistent request that it serves, in `model` */
    mqs_taddr_t blocking_callback, buffered_callback; /* of MPI_Ssend and MPI_Bsend, or 0 */
};

/* over_ucx.c. The first says whether the queues can be read; if not, the model says why. */
bool openmpi_fits_ucx(struct openmpi *mpi);
void openmpi_read_over_ucx(struct openmpi *mpi);

/* Fills in the peer and the tag, and gives the communicator; NULL if there is none. A send's peer
 * comes from its endpoint. */
struct model_comm *over_ucx_read_envelope(struct over_ucx *ucx,
                                          const struct network_operation *from, bool is_send,
                                          struct mpidbg_operation_t *operation);

/* over_ucx_persistent.c: adds the persistent requests, and fills `started`. */
void over_ucx_read_persistent(struct over_ucx *ucx);

#endif
