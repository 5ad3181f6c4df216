/* What MPICH's ofi module keeps about its use of libfabric. */
#ifndef MPIQ_READERS_MPICH_OVER_OFI_H
#define MPIQ_READERS_MPICH_OVER_OFI_H

#include "readers/mpich/mpich.h"
#include "readers/ofi/ofi.h"

/* Finds the objects of the module's first channel. It gives PROBLEM_NOT_FOUND if the process does
 * not use the module, and PROBLEM_HIDDEN_QUEUES if it has further channels or adapters. */
enum problem mpich_find_ofi_endpoint(struct mpich *mpi, struct ofi_endpoint *endpoint);

/* MPICH's table of the address that libfabric has given to each rank of the world. Zero it, and
 * set `mpi`; it is read when it is first needed. */
struct mpich_ofi_peers {
    struct mpich *mpi;
    bool was_sought, was_searched;
    enum problem problem;
    mqs_taddr_t entries;
    int stride;
    address_map ranks; /* libfabric's address -> world rank, once the table was searched */
};

/* The world rank that has this address, or MPIDBG_UNKNOWN. */
int mpich_ofi_world_rank(struct mpich_ofi_peers *peers, int64_t address);

#endif
