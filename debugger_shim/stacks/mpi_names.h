/* From the symbols of MPI libraries and their Fortran bindings to the standard's C names. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_MPI_NAMES_H
#define MPIQ_DEBUGGER_SHIM_STACKS_MPI_NAMES_H

#include "debugger_shim/process/modules.h"

struct mpi_function {
    char name[64]; /* "MPI_Recv"; empty for none */
};

/* The function that a module's symbol, such as PMPI_Recv, mpi_recv_ or mpi_recv_f08ts_, is an entry
 * to. The code must be the MPI's or the recorder's: the program's own mpi_wait is none, nor is a
 * profiling tool's MPI_Recv. The module and the symbol may be NULL. */
struct mpi_function mpi_function_of(struct process *process, const struct module *module,
                                    const char *symbol);

/* The same, but also for the inner functions that entries end in, such as ompi_mpi_finalize. */
struct mpi_function mpi_function_behind(struct process *process, const struct module *module,
                                        const char *symbol);

/* The function whose entry has this very name in the MPI. Code elsewhere with the name takes the
 * entry's place, as a profiling tool's wrappers do. */
struct mpi_function mpi_function_replaced_by(struct process *process, const char *symbol);

#endif
