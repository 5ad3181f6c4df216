/* The kinds of object that are read only on demand. Each has one function, which fills the model's
 * list and capabilities once the communicators and the requests have been read. */
#ifndef MPIQ_READERS_MPICH_OBJECTS_H
#define MPIQ_READERS_MPICH_OBJECTS_H

#include "readers/mpich/mpich.h"

void mpich_read_datatypes(struct mpich *mpi);
void mpich_read_group_objects(struct mpich *mpi);
void mpich_read_ops(struct mpich *mpi);
void mpich_read_infos(struct mpich *mpi);
void mpich_read_windows(struct mpich *mpi);
void mpich_read_sessions(struct mpich *mpi);
void mpich_read_messages(struct mpich *mpi);
void mpich_read_files(struct mpich *mpi);

/* Files have no list. This adds the file with that handle to a model that has the communicators
 * and the datatypes, or gives NULL. */
struct model_object *mpich_read_file(struct target *target, mqs_taddr_t address,
                                     struct model *model);

/* ---- objects.c ---- */

/* Reads each kind that the model wants. */
void mpich_read_objects(struct mpich *mpi);

/* Adds one object to the model, or none if it is not the program's to see. */
typedef enum problem mpich_object_reader(struct mpich *mpi, struct view *object);

/* Reads each live object of a pool, and sets the list's extent. */
void mpich_read_pool(struct mpich *mpi, enum mpidbg_object_kind_t kind, mqs_taddr_t pool,
                     mpich_object_reader *read);

/* Marks a kind's list as partial, if there is a problem. */
void mpich_limit_objects(struct mpich *mpi, enum mpidbg_object_kind_t kind, enum problem problem);

/* As model_add_object and model_add_predefined_object. Fortran has the same number for a handle. */
struct model_object *mpich_add_object(struct mpich *mpi, enum mpidbg_object_kind_t kind,
                                      uint32_t handle);
struct model_object *mpich_add_predefined(struct mpich *mpi, enum mpidbg_object_kind_t kind,
                                          uint32_t handle, const char *name, int flags);

/* A copy of a C string that lasts as long as the model. */
enum problem mpich_read_text(struct target *target, struct model *model, mqs_taddr_t address,
                             const char **text);

/* ---- What one kind tells of another ---- */

/* sessions.c. A session and a window begin with a mutex, whose size depends on the processor. This
 * is the offset of what follows it, or LAYOUT_ABSENT. */
int mpich_offset_after_mutex(struct mpich *mpi);

/* Each adds to `held` the address of a group for every reference that such an object has to it. */
void mpich_note_groups_of_sessions(struct mpich *mpi, address_map *held);
void mpich_note_groups_of_windows(struct mpich *mpi, address_map *held);

/* A predefined datatype's number is the lowest byte of its handle. */
enum { MPICH_MAX_PREDEFINED_DATATYPES = 77 };

/* datatype_names.c: the name of a predefined datatype, or "". */
const char *mpich_predefined_datatype_name(uint32_t handle);

/* over_ucx.c: the envelope and the size of what a matched probe has taken from UCX. It gives
 * PROBLEM_NOT_FOUND if MPICH does not use UCX. */
enum problem mpich_read_probed_over_ucx(struct mpich *mpi, struct mpich_request *probe,
                                        struct mpich_envelope *envelope, int64_t *bytes);

#endif
