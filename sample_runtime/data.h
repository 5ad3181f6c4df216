/* A buffer as MPI describes one. A message holds its bytes packed: in order, and without gaps. */
#ifndef MPIQ_SAMPLE_DATA_H
#define MPIQ_SAMPLE_DATA_H

#include "sample_runtime/datatype.h"

struct data {
    const void *base;
    int64_t count;
    struct datatype *type; /* NULL stands for plain bytes */
};

/* No data, with an error, if the count is wrong or the type is not one that is committed. */
struct data data_describe(struct call *call, const void *base, int count, MPI_Datatype type);

int64_t data_bytes(struct data data);

/* Whether it lies in memory just as it travels. */
bool data_is_packed(struct data data);

/* `count` items that begin `first` items after the base. */
struct data data_slice(struct data data, int64_t first, int64_t count);

/* The packed bytes, in memory that the caller frees. */
void *data_pack(struct data data);

/* Fills the data from its beginning with that many packed bytes, which must fit. */
void data_unpack(struct data data, const void *packed, int64_t bytes);

/* `to` must have room for the bytes of `from`. The two may overlap. */
void data_copy(struct data from, struct data to);

/* Each gives `data` a base in new memory, which the caller frees. The second copies the items. */
void *data_allocate(struct data *data);
void *data_duplicate(struct data *data);

#endif
