/* Reduction operations. */
#ifndef MPIQ_SAMPLE_OP_H
#define MPIQ_SAMPLE_OP_H

#include "sample_runtime/data.h"

void ops_init(void);

/* Notes an error unless the operation applies to the type. */
bool op_require(struct call *call, MPI_Op op, const struct datatype *type);

/* inout[i] = in[i] op inout[i] */
void op_apply(struct call *call, MPI_Op op, struct data in, struct data inout);

#endif
