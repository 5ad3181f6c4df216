/* The objects of the registry's catalog: datatypes, groups, ops, infos, windows, files, sessions.
 *
 * The catalog has a lock of its own, since any thread may use an info at any thread level. Take it
 * with the records open or closed, but never open them, or call the MPI, while holding it. */
#ifndef MPIQ_RECORDER_CATALOG_H
#define MPIQ_RECORDER_CATALOG_H

#include "recorder/calls.h"
#include "recorder/record_index.h"

/* It lives while the program holds its handle, or while another object uses it. */
struct object {
    union {
        struct mpiq_object head;
        struct mpiq_datatype datatype;
        struct mpiq_group_object group;
        struct mpiq_op op;
        struct mpiq_info info;
        struct mpiq_window window;
        struct mpiq_file file;
        struct mpiq_session session;
    };
    struct entry entry;
    enum mpidbg_object_kind_t kind;
    int holds;
    int users;
};

#pragma GCC visibility push(hidden)

/* ---- catalog.c ---- */

/* Its `matched` messages are among the records, and need those open in place of the lock. */
extern struct mpiq_catalog catalog;

/* The handle is the first argument's target, and the function's `kind` the object's. */
handler record_object_free;

void catalog_lock(void);
void catalog_unlock(void);

/* Shows the catalog to debuggers. Call it whenever the MPI starts. */
void catalog_start(void);

/* An unlisted object that the program holds once, or NULL. `frame` may be NULL. */
struct object *object_create(const struct frame *frame, enum mpidbg_object_kind_t kind,
                             word handle);

/* The same for a predefined one; NULL too if it is listed already. `flags` may add NULL. */
struct object *object_create_predefined(enum mpidbg_object_kind_t kind, word handle,
                                        const char *name, int flags);

/* Lists an object, in place of any older one that had its handle. It may be NULL. */
void object_publish(struct object *object);

/* The MPI has given the program a handle that it may have had before. False if it is not listed. */
bool object_hold(enum mpidbg_object_kind_t kind, word handle);
void object_drop_hold(enum mpidbg_object_kind_t kind, word handle);

/* A listed object with one more user, or NULL; and the end of that use. `object` may be NULL, and
 * `is_freed` says that the program has freed it meanwhile. */
struct object *object_use(enum mpidbg_object_kind_t kind, word handle);
void object_end_use(struct object *object, bool is_freed);

/* Needs the lock. NULL for a handle that is not listed. */
struct object *object_find(enum mpidbg_object_kind_t kind, word handle);

/* Needs the lock, if the text is listed. Replaces it with a copy of `text`; "" becomes NULL. */
void replace_text(const char **kept, const char *text);

/* ---- datatypes.c and type_constructors.c ---- */

handler record_type_create, record_type_commit, record_type_free, record_type_set_name,
    record_type_get_contents;
void datatypes_add_predefined(void);

/* An unlisted datatype with the name, size and bounds that the MPI gives it, or NULL. */
struct object *datatype_create(const struct frame *frame, word handle);

/* For a datatype that the MPI has given to the program, and that may be new or known. */
void datatype_adopt(const struct frame *frame, word handle);

/* The record of a valid datatype, which now has one more user; or NULL. */
struct mpiq_datatype *datatype_use(word handle);

/* ---- groups.c, ops.c and infos.c ---- */

/* The new handle is the last argument's target. */
handler record_group_create, record_comm_group, record_op_create, record_info_create;
handler record_info_set, record_info_delete, record_session_set_errhandler;
void groups_add_predefined(void);
void ops_add_predefined(void);
void info_add_environment(void);

/* The name of a predefined op, or "user". */
const char *op_name(word handle);

/* For a session that MPI_Session_init has just made. */
void session_add(const struct frame *frame, word handle);

/* ---- files.c ---- */

handler record_file_open, record_file_set_view, record_file_get_view, record_file_set_atomicity,
    record_file_move;

/* The `mode` of a call that moves a file's position, which says how it is recorded otherwise. */
enum file_move { FILE_MOVE_ALONE, FILE_MOVE_TOGETHER, FILE_MOVE_BY_REQUEST, FILE_MOVE_BY_SEEK };

#pragma GCC visibility pop

#endif
