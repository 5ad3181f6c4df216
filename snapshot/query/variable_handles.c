#include "snapshot/query/variable_handles.h"

#include "snapshot/query/search_record.h"

#include <stdlib.h>
#include <string.h>

typedef VECTOR_OF(struct handle_record *) handle_list;

static void list_handles(struct value_record *value, handle_list *handles)
{
    if (value->handle)
        *vector_append(handles) = value->handle;
    FOR_EACH_ITEM (item, value->items)
        list_handles(item, handles);
}

/* `answers` is the record that the query has filled. */
static void describe(struct rank_record *record, struct handle_record *handle,
                     struct plugin_query *query, struct rank_record *answers)
{
    struct address_text number = address_text(handle->value.value);
    struct handle_query sought = {.value = number.text, .fortran = handle->fortran};
    handle_kind_parse(object_type_word(handle->type), &sought.kind);
    plugin_query_find(query, &sought, answers);
    if (!is_known(answers->object)) {
        handle->object.presence = VALUE_UNKNOWN;
        handle->not_found = record_text(record, answers->not_found);
        return;
    }
    if (answers->object.comm) /* Its queues may be long, and are no part of a variable's value. */
        comm_keep(answers->object.comm, 0);
    handle->object = record_copy_object(record, &answers->object);
}

void record_describe_handles(struct rank_record *record, const struct plugin *plugin,
                             const struct debuggee *debuggee)
{
    handle_list handles = {0};
    FOR_EACH_ITEM (variable, record->variables)
        list_handles(&variable->value, &handles);
    if (!handles.count)
        return;
    struct rank_record *answers = record_create();
    struct plugin_query *query = plugin_query_create(plugin, debuggee, HANDLE_PARTS, NULL);
    plugin_query_fill(query, answers);
    FOR_EACH_ITEM (handle, handles)
        describe(record, *handle, query, answers);
    plugin_query_destroy(query);
    record_destroy(answers);
    free(handles.items);
}

static bool are_equal_but_for_blanks(const char *left, const char *right)
{
    for (;; left++, right++) {
        left += strspn(left, " ");
        right += strspn(right, " ");
        if (*left != *right || !*left)
            return *left == *right;
    }
}

const struct variable_record *record_find_variable(const struct rank_record *record,
                                                   const char *expression)
{
    FOR_EACH_ITEM (variable, record->variables)
        if (are_equal_but_for_blanks(or_empty(variable->expression), expression))
            return variable;
    return NULL;
}

static struct address number_in(const struct variable_record *variable,
                                const struct value_record *value, bool wants_status)
{
    if (value->handle && (value->handle->type == OBJECT_STATUS) == wants_status)
        return value->handle->value;
    if (value->kind == KIND_POINTER)
        return value->address;
    if (wants_status) /* Fortran's older bindings keep one in an array of integers. */
        return variable->fortran ? variable->address : (struct address){0};
    if (value->kind != KIND_INTEGER || !is_known(value->integer))
        return (struct address){0};
    int64_t number = value->integer.value;
    return known_address(number < 0 && number >= INT32_MIN ? (uint32_t)number : (uint64_t)number);
}

/* A local of another type must not hide an object that the program has given the same name. */
static bool may_be_a_name(const struct handle_query *sought, const struct variable_record *variable,
                          const struct value_record *value)
{
    return handle_kinds[sought->kind].can_be_named && !strpbrk(sought->value, "[(.%>*:") &&
           !value->handle && !value->problem &&
           !(value->kind == KIND_INTEGER && (variable->fortran || sought->fortran)) &&
           variable->binding == BINDING_LOCAL;
}

enum variable_handle handle_query_take_variable(struct handle_query *sought,
                                                struct rank_record *record)
{
    const struct variable_record *variable = record_find_variable(record, sought->value);
    if (!variable || (variable->binding != BINDING_LOCAL && variable->binding != BINDING_GLOBAL))
        return VARIABLE_IS_NO_HANDLE;
    const struct value_record *value = &variable->value;
    while (value->kind == KIND_ARRAY && value->items.count)
        value = value->items.items;
    if (may_be_a_name(sought, variable, value))
        return VARIABLE_IS_NO_HANDLE;
    bool wants_status = sought->kind == MPIDBG_OBJECT_STATUS;
    struct address number = number_in(variable, value, wants_status);
    if (!is_known(number)) {
        struct error reason;
        fail(&reason, "%s: %s", sought->value,
             value->problem ? value->problem
             : wants_status ? "it is no status in memory"
                            : "it holds no handle");
        set_not_found(record, reason.message);
        record->may_exist = value->optimized_out;
        return VARIABLE_IS_UNKNOWN;
    }
    sought->value = record_text(record, address_text(number.value).text);
    sought->fortran |= variable->fortran && !wants_status;
    return VARIABLE_IS_HANDLE;
}
