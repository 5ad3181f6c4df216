/* Datatypes, and the tree of how each was built. */
#include "report/objects.h"

#include <inttypes.h>
#include <string.h>

enum { ARGUMENT_LIMIT = 8, NUMBERS_IN_A_PHRASE = 6 };

enum argument_form {
    ARRAY = 0x01, /* It has as many items as the argument with LENGTH says. */
    LENGTH = 0x02,
    ADDRESS = 0x04, /* It is among the addresses, and not the integers. */
    SMALL = 0x08,   /* It stays among the integers in a constructor with large counts. */
    BRIEF = 0x10,   /* The description in one line has it. */
};

struct argument {
    const char *label;
    unsigned form;
    const char *const *words; /* for its values from -1 up; NULL where one is only a number */
};

enum { WORD_COUNT = 4 };
static const char *const orders[WORD_COUNT] = {NULL, "C", "Fortran"};
static const char *const distributions[WORD_COUNT] = {NULL, "block", "cyclic", "none"};
static const char *const distribution_arguments[WORD_COUNT] = {"default"};

/* Each constructor's arguments, in the order of MPI_Type_get_contents. */
static const struct argument constructors[][ARGUMENT_LIMIT] = {
    [MPIDBG_COMBINER_CONTIGUOUS] = {{"count", BRIEF, NULL}},
    [MPIDBG_COMBINER_VECTOR] = {{"count", BRIEF, NULL},
                                {"blocklength", BRIEF, NULL},
                                {"stride", BRIEF, NULL}},
    [MPIDBG_COMBINER_HVECTOR] = {{"count", BRIEF, NULL},
                                 {"blocklength", BRIEF, NULL},
                                 {"stride", ADDRESS | BRIEF, NULL}},
    [MPIDBG_COMBINER_INDEXED] = {{"count", LENGTH | BRIEF, NULL},
                                 {"blocklengths", ARRAY, NULL},
                                 {"displacements", ARRAY, NULL}},
    [MPIDBG_COMBINER_HINDEXED] = {{"count", LENGTH | BRIEF, NULL},
                                  {"blocklengths", ARRAY, NULL},
                                  {"displacements", ARRAY | ADDRESS, NULL}},
    [MPIDBG_COMBINER_INDEXED_BLOCK] = {{"count", LENGTH | BRIEF, NULL},
                                       {"blocklength", BRIEF, NULL},
                                       {"displacements", ARRAY, NULL}},
    [MPIDBG_COMBINER_HINDEXED_BLOCK] = {{"count", LENGTH | BRIEF, NULL},
                                        {"blocklength", BRIEF, NULL},
                                        {"displacements", ARRAY | ADDRESS, NULL}},
    [MPIDBG_COMBINER_STRUCT] = {{"count", LENGTH | BRIEF, NULL},
                                {"blocklengths", ARRAY, NULL},
                                {"displacements", ARRAY | ADDRESS, NULL}},
    [MPIDBG_COMBINER_SUBARRAY] = {{"ndims", LENGTH | SMALL, NULL},
                                  {"sizes", ARRAY | BRIEF, NULL},
                                  {"subsizes", ARRAY | BRIEF, NULL},
                                  {"starts", ARRAY, NULL},
                                  {"order", SMALL, orders}},
    [MPIDBG_COMBINER_DARRAY] = {{"size", SMALL, NULL},
                                {"rank", SMALL, NULL},
                                {"ndims", LENGTH | SMALL, NULL},
                                {"gsizes", ARRAY | BRIEF, NULL},
                                {"distribs", ARRAY | SMALL, distributions},
                                {"dargs", ARRAY | SMALL, distribution_arguments},
                                {"psizes", ARRAY | SMALL | BRIEF, NULL},
                                {"order", SMALL, orders}},
    [MPIDBG_COMBINER_F90_REAL] = {{"precision", SMALL | BRIEF, NULL},
                                  {"range", SMALL | BRIEF, NULL}},
    [MPIDBG_COMBINER_F90_COMPLEX] = {{"precision", SMALL | BRIEF, NULL},
                                     {"range", SMALL | BRIEF, NULL}},
    [MPIDBG_COMBINER_F90_INTEGER] = {{"range", SMALL | BRIEF, NULL}},
    [MPIDBG_COMBINER_RESIZED] = {{"lb", ADDRESS | BRIEF, NULL}, {"extent", ADDRESS | BRIEF, NULL}},
};

/* A constructor's arguments with their values, as far as the record has numbers for them. */
struct call {
    const struct argument *arguments;
    number_list values[ARGUMENT_LIMIT];
    size_t count;
};

static struct call call_of(const struct object_record *type)
{
    size_t combiner = (size_t)type->combiner - FIRST_WORD;
    struct call call = {.arguments =
                            constructors[combiner < COUNT_OF(constructors) ? combiner : 0]};
    number_list integers = type->integers, addresses = type->addresses, large = type->large_counts;
    int64_t length = 0;
    for (; call.count < ARGUMENT_LIMIT && call.arguments[call.count].label; call.count++) {
        unsigned form = call.arguments[call.count].form;
        number_list *rest = type->large_counts.count && !(form & SMALL) ? &large
                            : form & ADDRESS                            ? &addresses
                                                                        : &integers;
        int64_t count = form & ARRAY ? length : 1;
        if (count < 0 || count > rest->count)
            break;
        call.values[call.count] = (number_list){rest->items, (uint32_t)count, VALUE_KNOWN};
        if (count == 0)
            continue;
        if (form & LENGTH)
            length = number_or(*rest->items, -1);
        rest->items += count;
        rest->count -= (uint32_t)count;
    }
    return call;
}

static struct phrase value_phrase(const struct argument *argument, struct number value)
{
    uint64_t index = (uint64_t)number_or(value, WORD_COUNT) + 1;
    if (argument->words && index < WORD_COUNT && argument->words[index])
        return phrase("%s", argument->words[index]);
    return number_phrase(value);
}

/* "vector(count 4, blocklength 2, stride 5)", with only the brief arguments unless `in_full`. */
static void add_constructor(struct text_table *table, const struct object_record *type,
                            bool in_full)
{
    const char *word = combiner_word(type->combiner);
    text_table_add(table, "%s", *word ? word : "a derived datatype");
    struct call call = call_of(type);
    bool has_begun = false;
    for (size_t i = 0; i < call.count; i++) {
        const struct argument *argument = &call.arguments[i];
        number_list values = call.values[i];
        if (!in_full && !(argument->form & BRIEF))
            continue;
        text_table_add(table, "%s%s %s", has_begun ? ", " : "(", argument->label,
                       argument->form & ARRAY ? "[" : "");
        has_begun = true;
        for (size_t j = 0; j < values.count; j++) {
            if (j == NUMBERS_IN_A_PHRASE && !(in_full && text_table_shows_all(table))) {
                text_table_add(table, " ... %zu more", values.count - j);
                break;
            }
            text_table_add(table, "%s%s", j ? " " : "",
                           value_phrase(argument, values.items[j]).text);
        }
        text_table_add(table, "%s", argument->form & ARRAY ? "]" : "");
    }
    text_table_add(table, "%s", has_begun ? ")" : "");
}

static bool is_basic(const struct object_record *type)
{
    return type->combiner == FIRST_WORD + MPIDBG_COMBINER_NAMED ||
           (type->predefined && !is_known(type->datatypes));
}

static void add_name(struct text_table *table, const struct object_record *type)
{
    const char *name = or_empty(type->name);
    if (is_basic(type))
        text_table_add(table, "%s", *name ? name : "a predefined datatype");
    else if (*name)
        text_table_add(table, "\"%s\" = ", name);
}

/* Follows a chain of types that each have one part, as far as is easy to read. */
static void add_chain(struct text_table *table, const struct object_record *type)
{
    enum { LINKS_SHOWN = 3 };
    for (int link = 1;; link++) {
        if (link > 1 && !is_basic(type) && *or_empty(type->name)) {
            text_table_add(table, "\"%s\"", type->name);
            return;
        }
        add_name(table, type);
        if (!is_basic(type))
            add_constructor(table, type, false);
        if (type->datatypes.count != 1)
            return;
        type = type->datatypes.items;
        text_table_add(table, " of ");
        if (link == LINKS_SHOWN && !is_basic(type)) {
            text_table_add(table, "...");
            return;
        }
    }
}

void add_datatype_summary(struct text_table *table, const struct object_record *type)
{
    if (type && is_known(*type))
        add_chain(table, type);
    else
        text_table_add(table, "an unknown datatype");
}

static void add_tree(struct text_table *table, const struct object_record *type, int depth)
{
    add_name(table, type);
    if (is_basic(type))
        return;
    add_constructor(table, type, true);
    if (type->error)
        text_table_add(table, ": %s", type->error);
    else if (type->cut_short)
        text_table_add(table, ": the tree is cut short here");
    else if (!is_known(type->datatypes))
        text_table_add(table, ": cannot tell from what");
    for (size_t i = 0; i < type->datatypes.count; i++) {
        text_table_item(table, i, type->datatypes.count, depth + 1, "parts");
        text_table_line(table, depth + 1);
        add_tree(table, &type->datatypes.items[i], depth + 1);
    }
    if (type->datatypes.presence == VALUE_PARTIAL) {
        text_table_line(table, depth + 1);
        text_table_add(table, "it has more parts than are kept");
    }
}

static struct phrase bounds_phrase(struct number lower_bound, struct number extent)
{
    if (!is_known(extent))
        return phrase("cannot tell");
    return phrase("%" PRId64 " B, lower bound %s", extent.value, number_phrase(lower_bound).text);
}

void add_datatype(struct text_table *table, const struct object_record *type,
                  const struct comm_index *comms)
{
    (void)comms;
    text_table_add(table, "%s", is_basic(type) ? "" : "datatype ");
    add_chain(table, type);
    if (is_known(type->size))
        text_table_note(table, "%" PRId64 " B", type->size.value);
    if (type->committed == TRUTH_NO || (type->committed == TRUTH_YES && !is_basic(type)))
        text_table_note(table, type->committed == TRUTH_NO ? "not committed" : "committed");
    if (type->error)
        text_table_note(table, "damaged");
}

/* Whether the first line has every argument, of a type that is built from one basic type. */
static bool needs_no_tree(const struct object_record *type)
{
    struct call call = call_of(type);
    for (size_t i = 0; i < call.count; i++)
        if ((call.arguments[i].form & (BRIEF | ARRAY)) != BRIEF)
            return false;
    return is_basic(type) || (is_whole(type->datatypes) && type->datatypes.count == 1 &&
                              is_basic(type->datatypes.items));
}

void add_datatype_details(struct text_table *table, const struct object_record *type)
{
    if (!is_known(type->size)) {
        add_field(table, "size");
        text_table_add(table, "cannot tell");
    }
    struct phrase bounds = bounds_phrase(type->lower_bound, type->extent),
                  true_bounds = bounds_phrase(type->true_lower_bound, type->true_extent);
    add_field(table, "extent");
    text_table_add(table, "%s", bounds.text);
    if (strcmp(true_bounds.text, bounds.text) != 0) {
        add_field(table, "true extent");
        text_table_add(table, "%s", true_bounds.text);
    }
    if (type->committed != TRUTH_YES && type->committed != TRUTH_NO) {
        add_field(table, "committed");
        text_table_add(table, "cannot tell");
    }
    if (needs_no_tree(type))
        return;
    text_table_line(table, 1);
    text_table_add(table, "built as");
    text_table_line(table, 2);
    add_tree(table, type, 2);
}
