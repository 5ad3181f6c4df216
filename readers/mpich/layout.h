/* The sizes and offsets that differ between builds of MPICH. Those that are the same in every
 * 64-bit build from 4.0 to 5.0 are constants beside the code that reads them. */
#ifndef MPIQ_READERS_MPICH_LAYOUT_H
#define MPIQ_READERS_MPICH_LAYOUT_H

#include "readers/layout.h"

/* A member that a build lacks is LAYOUT_ABSENT. */
struct mpich_layout {
    int series; /* 40 for MPICH 4.0, 50 for 5.0; MVAPICH 4.1 has the structures of 4.3 */
    struct {
        int size, kind;
    } pool; /* MPIR_Object_alloc_t */
    struct {
        int world, attributes;
    } process; /* MPIR_Process_t */
    struct {
        int size, context, receive_context, rank, local_size, remote_size, kind, name;
        int errhandler, attributes, local_group, remote_group;
    } comm; /* MPIR_Comm */
    struct {
        int size, comm, status, by_kind, next;
        int device;            /* the union in which each layer keeps its part */
        int is_local, partner; /* absent if the build leaves even its own node to the network */
        int type;              /* whether `device` holds a message of ch4's own */
    } request;                 /* MPIR_Request */
    /* MPIDIG_req_t, counted from the start of the request. The buffer, the count, the datatype and
     * the envelope follow `extension` at fixed distances. */
    struct {
        int extension;
    } message;
    struct {
        int status, sender;
    } extension; /* MPIDIG_req_ext_t */
};

/* From layout_tables_*.c. Each ends with a series of 0. A host does not tell the processor, but a
 * communicator holds a mutex, whose size differs. */
extern const struct mpich_layout mpich_x86_64_layouts[], mpich_aarch64_layouts[];

#endif
