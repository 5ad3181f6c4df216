/* From the symbols of MPI libraries and their Fortran bindings to the standard's C names. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_MPI_NAMES_H
#define MPIQ_DEBUGGER_SHIM_STACKS_MPI_NAMES_H

#include "debugger_shim/process/process.h"

struct mpi_function {
    char name[64]; /* "MPI_Recv"; empty for none */
};

/* The function that a symbol such as PMPI_Recv, mpi_recv_ or mpi_recv_f08ts_ is an entry to. The
 * process's MPI must have it: a program's own mpi_exchange_ is none. The symbol may be NULL. */
struct mpi_function mpi_function_of(struct process *process, const char *symbol);

/* The same, but also for the inner functions that entries end in, such as ompi_mpi_finalize. */
struct mpi_function mpi_function_behind(struct process *process, const char *symbol);

#endif
