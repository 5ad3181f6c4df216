#include "snapshot/query/search_record.h"

#include "support/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool parse_handle_number(const char *text, uint64_t *number)
{
    const char *digits = text + (*text == '-');
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)*digits) || *end || errno)
        return false;
    if ((int64_t)*number < 0 && (int64_t)*number >= INT32_MIN)
        *number = (uint32_t)*number;
    return true;
}

/* ---- Objects of any kind ---- */

/* The members by which an object can be sought. */
struct identity {
    enum object_type type;
    struct address handle;
    struct number fortran_handle;
    const char *name;
    bool predefined;
};

#define IDENTITY(type, object)                                                                     \
    ((struct identity){type, (object)->handle, (object)->fortran_handle, (object)->name,           \
                       (object)->predefined})

static struct identity identity_of(const struct any_object *object)
{
    if (object->comm)
        return IDENTITY(OBJECT_COMM, object->comm);
    if (object->request)
        return IDENTITY(OBJECT_REQUEST, object->request);
    if (object->errhandler)
        return IDENTITY(OBJECT_ERRHANDLER, object->errhandler);
    if (object->other)
        return IDENTITY(object->other->type, object->other);
    return (struct identity){0};
}

static bool has_handle(const struct any_object *object, uint64_t value)
{
    struct address handle = identity_of(object).handle;
    return is_known(handle) && handle.value == value;
}

struct any_object listed_with_handle(const struct rank_record *record,
                                     enum mpidbg_object_kind_t kind, struct address handle)
{
    struct any_object object;
    for (size_t i = 0; is_known(handle) && listed_at(record, kind, i, &object); i++)
        if (has_handle(&object, handle.value))
            return object;
    return (struct any_object){0};
}

bool has_predefined_name(const struct any_object *object, const char *name)
{
    struct identity identity = identity_of(object);
    return identity.predefined && strcmp(or_empty(identity.name), name) == 0;
}

/* ---- Searching ---- */

void set_found(const struct record_search *search, const struct any_object *object)
{
    struct any_object copy = record_copy_object(search->storage, object);
    /* What only the diagnosis needs is not shown. */
    if (copy.comm)
        comm_keep(copy.comm, PART_QUEUES | PART_COMM_DETAILS);
    if (copy.other)
        copy.other->type = handle_kinds[search->sought->kind].type;
    if (copy.request)
        copy.request->operation.sequence = (struct number){0};
    search->record->object = copy;
}

static bool has_number(const struct record_search *search, const struct any_object *object)
{
    uint64_t number = *search->number;
    if (!search->sought->fortran)
        return has_handle(object, number);
    return number <= UINT32_MAX &&
           number_or(identity_of(object).fortran_handle, INT64_MIN) == (int32_t)number;
}

static bool find_in_list(const struct record_search *search)
{
    struct any_object object;
    for (size_t i = 0; listed_at(search->record, search->sought->kind, i, &object); i++) {
        if (search->number ? has_number(search, &object)
                           : has_predefined_name(&object, search->sought->value)) {
            set_found(search, &object);
            return true;
        }
    }
    return false;
}

static bool find_in_predefined_names(const struct record_search *search)
{
    struct rank_record *record = search->record;
    enum mpidbg_object_kind_t kind = search->sought->kind;
    const struct named_object *found = NULL;
    FOR_EACH_ITEM (named, record->predefined_names) {
        if (identity_of(&named->object).type != handle_kind_of(kind)->type)
            continue;
        bool matches = search->number ? has_number(search, &named->object)
                                      : strcmp(named->name, search->sought->value) == 0;
        /* MPI_COMM_PARENT may be another name of MPI_COMM_NULL. */
        if (matches && (!found || strstr(named->name, "_NULL")))
            found = named;
    }
    if (!found)
        return false;
    struct any_object listed = listed_with_handle(record, kind, identity_of(&found->object).handle);
    set_found(search, is_known(listed) ? &listed : &found->object);

    const struct any_object *copy = &record->object;
    const char **name = copy->comm      ? &copy->comm->name
                        : copy->request ? &copy->request->name
                        : copy->other   ? &copy->other->name
                                        : &copy->errhandler->name;
    if (!*name)
        *name = found->name;
    return true;
}

bool find_in_record(const struct record_search *search)
{
    return find_in_list(search) || find_in_predefined_names(search);
}

bool find_by_given_name(const struct record_search *search)
{
    const char *name = search->sought->value;
    enum mpidbg_object_kind_t kind = search->sought->kind;
    if (!handle_kinds[kind].can_be_named || !*name)
        return false;
    struct any_object object, found = {0};
    for (size_t i = 0; listed_at(search->record, kind, i, &object); i++) {
        if (strcmp(or_empty(identity_of(&object).name), name) != 0)
            continue;
        if (is_known(found))
            return false;
        found = object;
    }
    if (is_known(found))
        set_found(search, &found);
    return is_known(found);
}

/* ---- Saying why nothing was found ---- */

void set_not_found(struct rank_record *record, const char *reason)
{
    record->object = (struct any_object){.presence = VALUE_UNKNOWN};
    record->not_found = record_text(record, reason);
}

/* Statuses are in no list. A plugin that lists every communicator can read them too. */
static bool lists_all(const struct rank_record *record, enum mpidbg_object_kind_t kind)
{
    return listed_presence(record, handle_kinds[kind].listed ? kind : MPIDBG_OBJECT_COMM) ==
           VALUE_KNOWN;
}

static const char *doubt_of(const struct rank_record *record, enum mpidbg_object_kind_t kind,
                            bool has_seen_all)
{
    if (record->plugin)
        return "this plugin knows no handles; leave out --plugin";
    if (!has_seen_all && *or_empty(record->problem))
        return record->problem;
    if (!has_seen_all && is_on_demand_kind(kind) && !(record->sees.bits & SEES_CALLS))
        return "this MPI does not show them all; relaunch the job under `mpiq run` to record them";
    if (!has_seen_all)
        return "the plugin does not list them all";
    if (!handle_kind_of(kind)->listed)
        return NULL;
    if (record->unmodelled)
        return "it is not recorded, but the program has made calls that the recorder does not "
               "follow";
    return record->changing ? "the rank was changing its records" : NULL;
}

const char *handle_doubt(const struct rank_record *record, enum mpidbg_object_kind_t kind)
{
    return doubt_of(record, kind, lists_all(record, kind));
}

void explain_absence(const struct record_search *search)
{
    const struct handle_query *sought = search->sought;
    const char *noun = handle_kind_of(sought->kind)->noun;
    const char *doubt = doubt_of(search->record, sought->kind,
                                 search->has_seen_all || lists_all(search->record, sought->kind));
    if (search->saved && is_on_demand_kind(sought->kind) &&
        !is_present(search->record->objects[sought->kind]))
        doubt = "the snapshot was saved without --objects";
    struct error reason;
    if (doubt)
        fail(&reason, "cannot tell: %s", doubt);
    else if (search->number && sought->fortran)
        fail(&reason, "no live %s has the Fortran handle %d", noun, (int32_t)*search->number);
    else if (search->number)
        fail(&reason, "%s is no live %s", address_text(*search->number).text, noun);
    else if (search->saved)
        fail(&reason,
             "no %s has the name %s, and a snapshot holds no variables unless --print names them; "
             "give its value",
             noun, sought->value);
    else
        fail(&reason, "%s is no variable that mpiq can find, and not the name of one %s",
             sought->value, noun);
    set_not_found(search->record, reason.message);
    search->record->may_exist = doubt;
}

void handle_find_saved(struct rank_record *record, const struct handle_query *sought)
{
    if (record->error)
        return;
    uint64_t value;
    struct record_search search = {.record = record,
                                   .storage = record,
                                   .sought = sought,
                                   .number =
                                       parse_handle_number(sought->value, &value) ? &value : NULL,
                                   .saved = true};
    if (sought->kind == MPIDBG_OBJECT_STATUS)
        set_not_found(record, "a snapshot holds no status variables; look at the job or at a core, "
                              "or at the request");
    else if (!find_in_record(&search) && !find_by_given_name(&search))
        explain_absence(&search);
}
