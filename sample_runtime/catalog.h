/* The lists of datatypes, groups and ops, and the handles of these objects. */
#ifndef MPIQ_SAMPLE_CATALOG_H
#define MPIQ_SAMPLE_CATALOG_H

#include "sample_runtime/call.h"

void catalog_init(void);

/* Each lists an object whose details are filled in. The first gives its handle. */
void *catalog_add(const struct call *call, enum mpidbg_object_kind_t kind,
                  struct mpiq_object *object);
void catalog_add_predefined(enum mpidbg_object_kind_t kind, struct mpiq_object *object,
                            const void *handle, const char *name);

/* The object; NULL for a null handle, or for a predefined one of another kind. */
void *catalog_find(enum mpidbg_object_kind_t kind, void *handle);

#endif
