/* Datatypes. Each has the arguments that it was built from, and the map that follows from them. */
#ifndef MPIQ_SAMPLE_DATATYPE_H
#define MPIQ_SAMPLE_DATATYPE_H

#include "sample_runtime/call.h"
#include "sample_runtime/type_map.h"

/* It owns the arrays of its record. */
struct datatype {
    struct mpiq_datatype record;
    struct mpiq_datatype_label label; /* has the name, to which requests point */
    struct type_map map;
    int holds;      /* by the program */
    int references; /* the holds, and each request and datatype that uses it */
};

void datatypes_init(void);

static inline MPI_Datatype datatype_handle(const struct datatype *type)
{
    return (MPI_Datatype)(uintptr_t)type->record.object.handle;
}

/* NULL, with an error, for a handle that is no datatype's, or if the call has an error already. */
struct datatype *datatype_find(struct call *call, MPI_Datatype handle);

/* Lists a new datatype that has its arguments and its map, and gives the program its handle. */
MPI_Datatype datatype_publish(const struct call *call, struct datatype *type);

void datatype_release(struct datatype *type);

#endif
