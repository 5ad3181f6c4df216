/* The kinds of object that are read on demand. Damage in them cuts their lists short or leaves a
 * member unknown, and is no problem of the process's queues. */
#ifndef MPIQ_READERS_OPENMPI_OBJECTS_H
#define MPIQ_READERS_OPENMPI_OBJECTS_H

#include "readers/openmpi/openmpi.h"

/* objects.c: reads each kind that the model wants. Communicators and requests come first. */
void openmpi_read_objects(struct openmpi *mpi);

/* Most kinds are all in a table, at their Fortran handles. The null handle comes first. */
struct object_table {
    enum mpidbg_object_kind_t kind;
    int capabilities; /* besides the basic one; `read` takes back what it cannot keep */
    const char *symbol;
    bool is_pointer; /* the symbol names a pointer to the table */
    const char *null_name;
    enum opal_class class_;
    int fortran;         /* where an object keeps its place in the table */
    bool keeps_released; /* a place still points to its object after that is gone */
    void (*read)(struct openmpi *mpi, struct view *view, struct model_object *object);
};
void openmpi_read_table(struct openmpi *mpi, const struct object_table *table);

/* The name must last as long as the model. NULL, from a failed allocation, changes nothing. */
void openmpi_name_predefined(struct openmpi *mpi, enum mpidbg_object_kind_t kind,
                             struct model_object *object, const char *name);

/* A copy in the model of a char array, or of the string at an address; NULL if it is unreadable. */
const char *openmpi_name_in(struct openmpi *mpi, struct view *view, int offset);
const char *openmpi_string_at(struct openmpi *mpi, mqs_taddr_t address);

/* Whether all of an object's references are among `held`: a sealed map with an entry for each. */
bool openmpi_is_held_only_by(struct openmpi *mpi, mqs_taddr_t object, const address_map *held);

/* One function for each kind, each in the file of that name. */
void openmpi_read_datatypes(struct openmpi *mpi);
void openmpi_read_files(struct openmpi *mpi);
void openmpi_read_groups(struct openmpi *mpi);
void openmpi_read_infos(struct openmpi *mpi);
void openmpi_read_messages(struct openmpi *mpi);
void openmpi_read_ops(struct openmpi *mpi);
void openmpi_read_sessions(struct openmpi *mpi);
void openmpi_read_windows(struct openmpi *mpi);

/* datatypes.c: a view of a whole ompi_datatype_t, which is damaged unless that is alive. */
struct view openmpi_datatype(struct openmpi *mpi, mqs_taddr_t address);

/* Adds a datatype that the list has missed, with its parts; or gives PROBLEM_NOT_FOUND. */
enum problem openmpi_read_datatype_at(struct openmpi *mpi, mqs_taddr_t address);

/* The datatype that one was duplicated from, or 0. A predefined one stands for itself. */
mqs_taddr_t openmpi_original_datatype(struct openmpi *mpi, mqs_taddr_t address);

/* files.c: adds the datatypes that the views of all files hold, which are OMPIO's own copies. */
void openmpi_list_view_datatypes(struct openmpi *mpi, address_map *copies);

/* epochs.c: a window's epochs and locks, if its component is one that the reader knows. */
void openmpi_read_epochs(struct openmpi *mpi, mqs_taddr_t module, struct model_object *window);

#endif
