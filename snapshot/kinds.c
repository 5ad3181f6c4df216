#include "snapshot/kinds.h"

#include "snapshot/schema.h"

#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): members */
#define LISTED(KIND, noun, plural, c_type, part, list, pointer, named)                             \
    [MPIDBG_OBJECT_##KIND] = {MPIDBG_OBJECT_##KIND,                                                \
                              OBJECT_##KIND,                                                       \
                              noun,                                                                \
                              plural,                                                              \
                              c_type,                                                              \
                              true,                                                                \
                              part,                                                                \
                              offsetof(struct rank_record, list),                                  \
                              sizeof *((struct rank_record *)0)->list.items,                       \
                              offsetof(struct any_object, pointer),                                \
                              named}
#define ON_DEMAND(KIND, noun, c_type, named)                                                       \
    LISTED(KIND, noun, noun "s", c_type, PART_OF_KIND(MPIDBG_OBJECT_##KIND),                       \
           objects[MPIDBG_OBJECT_##KIND], other, named)
/* NOLINTEND(bugprone-macro-parentheses) */

const struct handle_kind handle_kinds[HANDLE_KIND_COUNT] = {
    LISTED(COMM, "communicator", "communicators", "MPI_Comm", PART_COMM_DETAILS, communicators,
           comm, true),
    LISTED(REQUEST, "request", "requests", "MPI_Request", PART_REQUESTS, requests, request, false),
    [MPIDBG_OBJECT_STATUS] = {MPIDBG_OBJECT_STATUS, OBJECT_STATUS, "status", "statuses",
                              "MPI_Status", .pointer_offset = offsetof(struct any_object, status)},
    LISTED(ERRHANDLER, "error handler", "error handlers", "MPI_Errhandler", PART_ERRHANDLERS,
           errhandlers, errhandler, false),
    ON_DEMAND(WINDOW, "window", "MPI_Win", true),
    ON_DEMAND(FILE, "file", "MPI_File", true),
    ON_DEMAND(DATATYPE, "datatype", "MPI_Datatype", true),
    ON_DEMAND(GROUP, "group", "MPI_Group", false),
    ON_DEMAND(OP, "op", "MPI_Op", false),
    ON_DEMAND(INFO, "info", "MPI_Info", false),
    ON_DEMAND(SESSION, "session", "MPI_Session", false),
    ON_DEMAND(MESSAGE, "message", "MPI_Message", false),
};

const struct handle_kind *handle_kind_of(enum mpidbg_object_kind_t kind)
{
    return (size_t)kind < HANDLE_KIND_COUNT ? &handle_kinds[kind] : NULL;
}

bool handle_kind_parse(const char *word, enum mpidbg_object_kind_t *kind)
{
    for (size_t i = 0; i < HANDLE_KIND_COUNT; i++) {
        if (strcmp(word, object_type_word(handle_kinds[i].type)) == 0) {
            *kind = handle_kinds[i].kind;
            return true;
        }
    }
    return false;
}

const char *handle_kind_words(void)
{
    static char words[16 * HANDLE_KIND_COUNT];
    size_t used = 0;
    for (size_t i = 0; i < HANDLE_KIND_COUNT; i++) {
        const char *separator = i == 0 ? "" : i + 1 < HANDLE_KIND_COUNT ? ", " : " or ";
        used += snprintf(words + used, sizeof words - used, "%s%s", separator,
                         object_type_word(handle_kinds[i].type));
    }
    return words;
}

static any_list list_of_kind(const struct rank_record *record, const struct handle_kind *kind)
{
    return kind->listed ? list_at((const char *)record + kind->list_offset) : (any_list){0};
}

enum presence listed_presence(const struct rank_record *record, enum mpidbg_object_kind_t kind)
{
    return list_of_kind(record, &handle_kinds[kind]).presence;
}

bool listed_at(const struct rank_record *record, enum mpidbg_object_kind_t kind, size_t index,
               struct any_object *object)
{
    any_list list = list_of_kind(record, &handle_kinds[kind]);
    if (index >= list.count)
        return false;
    char *item = list.items + index * handle_kinds[kind].item_size;
    *object = (struct any_object){.presence = VALUE_KNOWN};
    memcpy((char *)object + handle_kinds[kind].pointer_offset, &item, sizeof item);
    return true;
}

const struct handle_kind *handle_kind_of_object(const struct any_object *object)
{
    for (const struct handle_kind *kind = handle_kinds; kind < handle_kinds + HANDLE_KIND_COUNT;
         kind++)
        if (pointer_at((const char *)object + kind->pointer_offset) &&
            (!object->other || object->other->type == kind->type))
            return kind;
    return NULL;
}
