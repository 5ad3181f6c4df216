/* Datatypes: their records in the catalog, and their labels in the queues. */
#include "readers/registry/reading.h"

bool registry_read_datatype(struct reading *reading, struct view *record,
                            struct model_object *object)
{
    const struct registry_layout *layout = &reading->layout;
    object->datatype = (struct mpidbg_datatype_t){
        .size = view_signed(record, layout->datatype.size, 8),
        .lower_bound = view_signed(record, layout->datatype.lower_bound, 8),
        .extent = view_signed(record, layout->datatype.extent, 8),
        .true_lower_bound = view_signed(record, layout->datatype.true_lower_bound, 8),
        .true_extent = view_signed(record, layout->datatype.true_extent, 8),
        .committed = registry_choice(record, layout->datatype.committed, 1),
        .combiner = registry_choice(record, layout->datatype.combiner, MPIDBG_COMBINER_VALUE_INDEX),
    };
    return object->datatype.size >= 0 || object->datatype.size == MPIDBG_UNKNOWN;
}

static bool read_numbers(struct reading *reading, struct view *record, int at, int64_list *list)
{
    const struct registry_layout *layout = &reading->layout;
    int64_t count = view_signed(record, at + layout->numbers.count, 8);
    if (count == 0)
        return !record->error;
    struct view items = view_array(
        reading->target, view_pointer(record, at + layout->numbers.items), count, sizeof(int64_t));
    if (items.error || !list_reserve(&reading->model->arena, list, (size_t)count))
        return false;
    for (int64_t i = 0; i < count; i++)
        list->items[list->count++] = view_signed(&items, i * 8, 8);
    return true;
}

static bool read_parts(struct reading *reading, struct view *record, address_list *handles)
{
    const struct registry_layout *layout = &reading->layout;
    const struct model_object *types = reading->model->objects[MPIDBG_OBJECT_DATATYPE].items;
    int count = view_int(record, layout->datatype.part_count);
    int width = reading->target->pointer_size;
    if (count <= 0)
        return count == 0 && !record->error;
    struct view parts =
        view_array(reading->target, view_pointer(record, layout->datatype.parts), count, width);
    if (parts.error || !list_reserve(&reading->model->arena, handles, (size_t)count))
        return false;
    for (int64_t i = 0; i < count; i++) {
        ptrdiff_t position = address_map_find(&reading->datatypes, view_pointer(&parts, i * width));
        if (position < 0)
            return false;
        handles->items[handles->count++] = types[position].handle;
    }
    return true;
}

void registry_read_contents(struct reading *reading, struct view *record, struct model_object *type)
{
    const struct registry_layout *layout = &reading->layout;
    struct model_contents contents = {.known = true};
    if (type->datatype.combiner == MPIDBG_COMBINER_NAMED ||
        (type->datatype.combiner != MPIDBG_UNKNOWN &&
         read_parts(reading, record, &contents.datatypes) &&
         read_numbers(reading, record, layout->datatype.integers, &contents.integers) &&
         read_numbers(reading, record, layout->datatype.addresses, &contents.addresses) &&
         read_numbers(reading, record, layout->datatype.large_counts, &contents.large_counts)))
        type->contents = contents;
}

static void describe_by_label(struct reading *reading, mqs_taddr_t address,
                              struct mpidbg_operation_t *operation)
{
    const struct registry_layout *layout = &reading->layout;
    struct view label = view_at(reading->target, address, layout->datatype_label.record_size);
    const int64_t counts[] = {view_signed(&label, layout->datatype_label.counts, 8),
                              view_signed(&label, layout->datatype_label.counts + 8, 8)};
    int known_counts = registry_choice(&label, layout->datatype_label.known_counts, 2);
    int combiner = view_int(&label, layout->datatype_label.combiner);
    char element[MPIDBG_MAX_SHORT_NAME];
    registry_text(reading, &label, layout->datatype_label.element, element, sizeof element);
    if (!label.error && known_counts != MPIDBG_UNKNOWN)
        model_describe_datatype(operation, combiner, counts, known_counts, element);
}

void registry_name_datatype(struct reading *reading, struct view *record,
                            struct mpidbg_operation_t *operation)
{
    mqs_taddr_t address = view_pointer(record, reading->layout.request.datatype);
    if (!address)
        return;
    enum problem problem =
        target_string(reading->target, address, operation->datatype, sizeof operation->datatype);
    if (problem) {
        model_note_problem(reading->model, problem, NULL);
        operation->datatype[0] = '\0';
    } else if (!operation->datatype[0] && reading->catalog) {
        describe_by_label(reading, address, operation);
    }
}
