/* Datatypes, all of which are contiguous, and the reduction operations on them. */
#ifndef MPIQ_SAMPLE_DATATYPE_H
#define MPIQ_SAMPLE_DATATYPE_H

#include "sample_runtime/call.h"

/* The size of `count` elements; 0, with an error, if the type or the count is wrong. */
int64_t datatype_bytes(struct call *call, MPI_Datatype type, int count);

/* NULL unless predefined. */
const char *datatype_name(MPI_Datatype type);

/* Notes an error unless the operation applies to the type. */
bool datatype_require_op(struct call *call, MPI_Datatype type, MPI_Op op);

/* inout[i] = in[i] op inout[i] */
void datatype_reduce(struct call *call, MPI_Datatype type, MPI_Op op, void *in, void *inout,
                     int count);

#endif
