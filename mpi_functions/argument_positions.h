/* Where an MPI function has the arguments that say what it waits for. */
#ifndef MPIQ_MPI_FUNCTIONS_ARGUMENT_POSITIONS_H
#define MPIQ_MPI_FUNCTIONS_ARGUMENT_POSITIONS_H

#include <stdbool.h>
#include <stdint.h>

/* Positions count from 1, and 0 means that there is none. They are the same in Fortran. */
struct argument_positions {
    uint8_t destination, send_tag, source, receive_tag, root;
    uint8_t object;        /* the communicator */
    uint8_t count;         /* of elements; of those sent, if the function both sends and receives */
    uint8_t root_count;    /* the count that holds at the root, where the other may be ignored */
    uint8_t requests;      /* the address of one request, or of an array */
    uint8_t request_count; /* the length of that array */
    bool has_large_counts; /* `count` and `root_count` are MPI_Count */
};

/* `name` is the C name. False if mpi_functions/table.h gives no positions for it. */
bool argument_positions_of(const char *name, struct argument_positions *positions);

#endif
