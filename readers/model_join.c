/* Joins what an MPI's own structures and the recorder's records say of the on-demand kinds. */
#include "readers/model.h"

#include <string.h>

/* Each takes a member of the recorded object, `from`, where the MPI's own, `to`, has none. */
#define TAKE_IF(member, unknown) (to->member = to->member == (unknown) ? from->member : to->member)
#define TAKE_NUMBER(member) TAKE_IF(member, MPIDBG_UNKNOWN)
#define TAKE_LIST(list) (to->list = to->list.extent < from->list.extent ? from->list : to->list)

static void join_datatype(struct model_object *to, const struct model_object *from)
{
    TAKE_NUMBER(datatype.size);
    TAKE_NUMBER(datatype.lower_bound);
    TAKE_NUMBER(datatype.extent);
    TAKE_NUMBER(datatype.true_lower_bound);
    TAKE_NUMBER(datatype.true_extent);
    TAKE_NUMBER(datatype.committed);
    TAKE_NUMBER(datatype.combiner);
    if (!to->contents.known && to->datatype.combiner == from->datatype.combiner)
        to->contents = from->contents;
}

/* The recorder knows the program's own function, where the MPI may have been given a relay. */
static void join_op(struct model_object *to, const struct model_object *from)
{
    TAKE_NUMBER(op.commutes);
    if (from->op.function && from->op.function != to->op.function) {
        to->op.function = from->op.function;
        to->op.language = from->op.language;
    }
    TAKE_NUMBER(op.language);
}

static void join_info(struct model_object *to, const struct model_object *from)
{
    TAKE_LIST(info);
}

static void join_window(struct model_object *to, const struct model_object *from)
{
    TAKE_NUMBER(window.bytes);
    TAKE_NUMBER(window.displacement_unit);
    TAKE_IF(window.base, MPIDBG_UNKNOWN_ADDRESS);
    TAKE_IF(window.comm, 0);
    TAKE_IF(window.errhandler, 0);
    TAKE_NUMBER(window.flavor);
    TAKE_NUMBER(window.epochs);
    TAKE_LIST(locks);
    /* MPICH keeps which ranks it has locked, but not in which mode. */
    for (size_t i = 0; i < to->locks.count; i++)
        for (size_t j = 0; to->locks.items[i].lock == MPIDBG_UNKNOWN && j < from->locks.count; j++)
            if (from->locks.items[j].target == to->locks.items[i].target)
                to->locks.items[i] = from->locks.items[j];
}

static void join_file(struct model_object *to, const struct model_object *from)
{
    TAKE_NUMBER(file.displacement);
    TAKE_NUMBER(file.position);
    TAKE_IF(file.etype, 0);
    TAKE_IF(file.filetype, 0);
    TAKE_IF(file.comm, 0);
    TAKE_IF(file.errhandler, 0);
    TAKE_NUMBER(file.mode);
    TAKE_NUMBER(file.atomic);
    if (!to->file.representation[0])
        memcpy(to->file.representation, from->file.representation, sizeof to->file.representation);
}

static void join_session(struct model_object *to, const struct model_object *from)
{
    TAKE_IF(session.errhandler, 0);
    TAKE_NUMBER(session.thread_level);
}

static void join_message(struct model_object *to, const struct model_object *from)
{
    TAKE_NUMBER(message.bytes);
    TAKE_IF(message.comm, 0);
    TAKE_NUMBER(message.source);
    TAKE_NUMBER(message.world_source);
    TAKE_NUMBER(message.tag);
}

static void join_object(int kind, struct model_object *to, const struct model_object *from)
{
    static void (*const joins[MODEL_OBJECT_KINDS])(struct model_object *,
                                                   const struct model_object *) = {
        [MPIDBG_OBJECT_WINDOW] = join_window,     [MPIDBG_OBJECT_FILE] = join_file,
        [MPIDBG_OBJECT_DATATYPE] = join_datatype, [MPIDBG_OBJECT_OP] = join_op,
        [MPIDBG_OBJECT_INFO] = join_info,         [MPIDBG_OBJECT_SESSION] = join_session,
        [MPIDBG_OBJECT_MESSAGE] = join_message,
    };
    /* The recorder has seen whether the program holds the handle. */
    int seen = MPIDBG_OBJECT_INFO_FREED_HANDLE | MPIDBG_OBJECT_INFO_INTERNAL;
    to->flags = (to->flags & ~seen) | from->flags;
    TAKE_NUMBER(fortran_handle);
    TAKE_IF(name, NULL);
    TAKE_IF(call_site, 0);
    TAKE_LIST(members);
    if (joins[kind])
        joins[kind](to, from);
}

/* An MPI may keep only its own copy of a view's datatype. The program's is easier to recognize. */
static void take_held_datatype(const struct model *own, const struct model *recorded,
                               mqs_taddr_t *to, mqs_taddr_t from)
{
    const struct model_object *type = model_find_object(recorded, MPIDBG_OBJECT_DATATYPE, from);
    if (type && !(type->flags & MPIDBG_OBJECT_INFO_FREED_HANDLE) &&
        model_find_object(own, MPIDBG_OBJECT_DATATYPE, from))
        *to = from;
}

static void join_kind(struct model *own, const struct model *recorded, int kind)
{
    object_list *objects = &own->objects[kind];
    const object_list *records = &recorded->objects[kind];
    int not_in_tables = MPIDBG_OBJECT_INFO_PREDEFINED | MPIDBG_OBJECT_INFO_FREED_OBJECT;
    for (size_t i = 0; i < records->count; i++) {
        const struct model_object *from = &records->items[i];
        struct model_object *to = model_find_object(own, kind, from->handle);
        if (to && kind == MPIDBG_OBJECT_FILE) {
            take_held_datatype(own, recorded, &to->file.etype, from->file.etype);
            take_held_datatype(own, recorded, &to->file.filetype, from->file.filetype);
        }
        if (to)
            join_object(kind, to, from);
        else if ((objects->extent != EXTENT_WHOLE || from->flags & not_in_tables) &&
                 (to = list_append(&own->arena, objects)))
            *to = *from;
    }
    if (objects->extent < records->extent)
        objects->extent = records->extent;
    own->capabilities[kind] |= recorded->capabilities[kind];
}

static void add_predefined_names(struct model *to, const struct model *from)
{
    size_t count = to->predefined.count;
    for (size_t i = 0; i < from->predefined.count; i++) {
        const struct model_predefined *name = &from->predefined.items[i];
        size_t at = 0;
        while (at < count && strcmp(to->predefined.items[at].name, name->name) != 0)
            at++;
        if (at == count && is_on_demand(name->kind))
            model_add_predefined(to, name->kind, name->name, name->handle);
    }
}

void model_join_objects(struct model *own, struct model *recorded)
{
    for (int kind = MPIDBG_OBJECT_WINDOW; kind < MODEL_OBJECT_KINDS; kind++) {
        join_kind(own, recorded, kind);
        recorded->objects[kind] = own->objects[kind];
        recorded->capabilities[kind] = own->capabilities[kind];
    }
    add_predefined_names(own, recorded);
    add_predefined_names(recorded, own);
}
