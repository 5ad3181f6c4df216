/* Ranks that have the same value share one phrase. The commonest value comes first, so the odd one
 * out ends the line. */
#include "report/variables.h"

#include "report/objects.h"
#include "report/value_text.h"
#include "support/text.h"
#include "support/text_pool.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_WIDTH = 100, COMMONEST_SHOWN = 5, ODD_SHOWN = 5, DIFFERENCE_LIMIT = 6 };

/* One rank's value of a variable, or of a part of it. */
struct reading {
    const struct rank_record *record;
    const struct value_record *value;
};

typedef VECTOR_OF(struct reading) reading_list;

/* The ranks that have one value. */
struct fold {
    struct reading first;
    struct rank_set ranks;
    char *exact_text; /* of the first, addresses and all */
    bool addresses_differ, is_shown;
};

typedef VECTOR_OF(struct fold) fold_list;

struct printer {
    FILE *out;
    const struct report_options *options;
    bool is_fortran;
    int differences; /* found so far in the present variable */
};

/* ---- Folding ---- */

static void add_rank(struct rank_set *ranks, const struct rank_record *record)
{
    rank_set_append(ranks, (int)number_or(record->rank, 0));
}

static int by_size(const void *left_item, const void *right_item)
{
    const struct fold *left = left_item, *right = right_item;
    if (left->ranks.count != right->ranks.count)
        return right->ranks.count - left->ranks.count;
    return rank_set_at(&left->ranks, 0) - rank_set_at(&right->ranks, 0);
}

static fold_list fold_readings(const struct printer *printer, const reading_list *readings)
{
    struct text_pool keys = {0};
    fold_list folds = {0};
    struct value_style style = {.hides_addresses = !printer->options->all};
    FOR_EACH_ITEM (reading, *readings) {
        char *key = value_text(reading->record, reading->value, style);
        char *exact = value_text(reading->record, reading->value, (struct value_style){0});
        size_t number = text_number(text_intern(&keys, key));
        struct fold *fold = number < folds.count ? &folds.items[number] : NULL;
        if (!fold) {
            fold = vector_append(&folds);
            *fold = (struct fold){*reading, .exact_text = xstrdup(exact)};
        }
        add_rank(&fold->ranks, reading->record);
        fold->addresses_differ |= strcmp(fold->exact_text, exact) != 0;
        free(exact);
        free(key);
    }
    text_pool_deinit(&keys);
    if (folds.count)
        qsort(folds.items, folds.count, sizeof *folds.items, by_size);
    return folds;
}

static void folds_deinit(fold_list *folds)
{
    FOR_EACH_ITEM (fold, *folds) {
        rank_set_deinit(&fold->ranks);
        free(fold->exact_text);
    }
    free(folds->items);
}

/* ---- Which values of many are shown ---- */

static bool is_number(const struct value_record *value)
{
    return (value->kind == KIND_INTEGER || value->kind == KIND_REAL) && text_is_known(value->text);
}

static long double number_of(const struct fold *fold)
{
    const char *text = fold->first.value->text;
    return is_number(fold->first.value) ? strtold(text + (*text == '~'), NULL) : NAN;
}

/* Beside the commonest values, those that are likeliest to be wrong: the least and the greatest
 * numbers, and what is no number among numbers. */
static void choose_folds(fold_list *folds, bool all)
{
    struct fold *least = NULL, *greatest = NULL;
    FOR_EACH_ITEM (fold, *folds) {
        long double number = number_of(fold);
        fold->is_shown = all || fold < folds->items + COMMONEST_SHOWN ||
                         folds->count <= COMMONEST_SHOWN + ODD_SHOWN;
        if (isfinite(number) && (!least || number < number_of(least)))
            least = fold;
        if (isfinite(number) && (!greatest || number > number_of(greatest)))
            greatest = fold;
    }
    if (least && greatest)
        least->is_shown = greatest->is_shown = true;
    int odd = 0;
    FOR_EACH_ITEM (fold, *folds) {
        const struct value_record *value = fold->first.value;
        bool is_odd =
            least ? !isfinite(number_of(fold)) : value->kind != folds->items->first.value->kind;
        if (!fold->is_shown && is_odd && odd++ < ODD_SHOWN)
            fold->is_shown = true;
    }
}

/* ---- Lines ---- */

/* "4170 on ranks 0-1,3". The caller frees it. */
static char *fold_phrase(const struct printer *printer, const struct fold *fold)
{
    bool all = printer->options->all;
    char *value = value_text(fold->first.record, fold->first.value,
                             (struct value_style){!all, fold->addresses_differ});
    char *ranks = ranks_phrase(&fold->ranks, all), *words = xasprintf("%s on %s", value, ranks);
    char *printable = text_printable(words);
    free(words);
    free(ranks);
    free(value);
    return printable;
}

static bool fit_one_line(const struct printer *printer, const char *label, const fold_list *folds)
{
    int width = text_width(label) + 1;
    for (size_t i = 0; i < folds->count && width <= LINE_WIDTH; i++) {
        char *words = fold_phrase(printer, &folds->items[i]);
        width += text_width(words) + 2;
        free(words);
    }
    return width <= LINE_WIDTH;
}

/* A value stands out if most ranks agree on another. */
static void print_fold(const struct printer *printer, const fold_list *folds,
                       const struct fold *fold)
{
    bool stands_out =
        printer->options->colour && fold->ranks.count * 2 <= folds->items->ranks.count;
    char *words = fold_phrase(printer, fold);
    fprintf(printer->out, stands_out ? "\033[1m%s\033[0m" : "%s", words);
    free(words);
}

/* Prints those that are marked as shown, and gives how many are not. */
static size_t print_folds(const struct printer *printer, const char *label, const fold_list *folds)
{
    char *printable = text_printable(label);
    bool is_one_line = fit_one_line(printer, printable, folds);
    size_t shown = 0;
    fprintf(printer->out, "%s = ", printable);
    FOR_EACH_ITEM (fold, *folds) {
        if (!fold->is_shown)
            continue;
        if (shown++ && is_one_line)
            fputs("; ", printer->out);
        else if (shown > 1)
            fprintf(printer->out, "\n%*s = ", text_width(printable), "");
        print_fold(printer, folds, fold);
    }
    fputc('\n', printer->out);
    free(printable);
    return folds->count - shown;
}

static void print_chosen_folds(const struct printer *printer, const char *label, fold_list *folds)
{
    choose_folds(folds, printer->options->all);
    size_t hidden = print_folds(printer, label, folds);
    if (hidden)
        fprintf(printer->out, "%*s   and %s; --all shows them\n", text_width(label), "",
                count_phrase((int64_t)hidden, "other value").text);
}

/* ---- The parts in which arrays and structures differ ---- */

static bool have_same_shape(const struct value_record *left, const struct value_record *right)
{
    if (!value_has_items(left) || !value_has_items(right) || left->kind != right->kind ||
        left->items.count != right->items.count || left->first.value != right->first.value ||
        left->length.value != right->length.value || left->truncated != right->truncated)
        return false;
    for (size_t i = 0; i < left->items.count; i++)
        if (strcmp(or_empty(left->items.items[i].name), or_empty(right->items.items[i].name)) != 0)
            return false;
    return true;
}

/* The caller frees it. */
static char *path_of_item(const struct printer *printer, const char *path,
                          const struct value_record *owner, size_t index)
{
    int64_t subscript = (int64_t)((uint64_t)owner->first.value + index);
    int length = (int)strlen(path);
    if (owner->kind == KIND_STRUCTURE)
        return xasprintf("%s%s%s", path, printer->is_fortran ? "%" : ".",
                         or_empty(owner->items.items[index].name));
    if (!printer->is_fortran)
        return xasprintf("%s[%" PRId64 "]", path, subscript);
    return path[length - 1] == ')' ? xasprintf("%.*s,%" PRId64 ")", length - 1, path, subscript)
                                   : xasprintf("%s(%" PRId64 ")", path, subscript);
}

static void print_difference(struct printer *printer, const char *path,
                             const reading_list *readings);

/* Compares the readings that have the shape of `model`, item by item. */
static void print_differences(struct printer *printer, const char *path,
                              const reading_list *readings, const struct value_record *model)
{
    reading_list alike = {0}, items = {0};
    FOR_EACH_ITEM (reading, *readings)
        if (have_same_shape(reading->value, model))
            *vector_append(&alike) = *reading;
    for (size_t i = 0; i < model->items.count; i++) {
        items.count = 0;
        FOR_EACH_ITEM (reading, alike)
            *vector_append(&items) =
                (struct reading){reading->record, &reading->value->items.items[i]};
        char *item_path = path_of_item(printer, path, model, i);
        print_difference(printer, item_path, &items);
        free(item_path);
    }
    free(items.items);
    free(alike.items);
}

static void print_difference(struct printer *printer, const char *path,
                             const reading_list *readings)
{
    fold_list folds = fold_readings(printer, readings);
    bool are_alike = true;
    FOR_EACH_ITEM (fold, folds)
        are_alike &= have_same_shape(fold->first.value, folds.items->first.value);
    if (folds.count > 1 && are_alike)
        print_differences(printer, path, readings, folds.items->first.value);
    else if (folds.count > 1 &&
             (printer->differences++ < DIFFERENCE_LIMIT || printer->options->all))
        print_chosen_folds(printer, path, &folds);
    folds_deinit(&folds);
}

/* Short lists of numbers are easier to compare whole, unless there is a majority to compare with.
 */
static bool is_better_in_parts(const struct printer *printer, const char *expression,
                               const fold_list *folds)
{
    const struct fold *first = folds->items;
    size_t alike = 0;
    FOR_EACH_ITEM (fold, *folds)
        alike += have_same_shape(fold->first.value, first->first.value);
    return alike > 1 && !fit_one_line(printer, expression, folds) &&
           (first->ranks.count > 1 || first->first.value->kind == KIND_STRUCTURE ||
            strlen(first->exact_text) > LINE_WIDTH);
}

static void print_in_parts(struct printer *printer, const char *expression,
                           const reading_list *readings, fold_list *folds)
{
    const struct value_record *model = folds->items->first.value;
    int others = 0, hidden = 0;
    FOR_EACH_ITEM (fold, *folds) {
        bool is_other = !have_same_shape(fold->first.value, model);
        fold->is_shown =
            fold == folds->items || printer->options->all || (is_other && others++ < ODD_SHOWN);
        hidden += is_other && !fold->is_shown;
    }
    print_folds(printer, expression, folds);
    if (hidden)
        fprintf(printer->out, "  and %s of other shapes; --all shows them\n",
                count_phrase(hidden, "value").text);
    fputs("  The ranks differ in:\n", printer->out);
    printer->differences = 0;
    print_differences(printer, "    ", readings, model);
    if (printer->differences > DIFFERENCE_LIMIT && !printer->options->all)
        fprintf(printer->out, "    and %s; --all shows them\n",
                count_phrase(printer->differences - DIFFERENCE_LIMIT, "other part").text);
}

/* ---- Variables ---- */

static const struct variable_record *variable_at(const struct rank_record *record, size_t index,
                                                 const char *expression)
{
    const struct variable_record *variable =
        index < record->variables.count ? &record->variables.items[index] : NULL;
    return variable && !strcmp(or_empty(variable->expression), expression) ? variable : NULL;
}

static struct phrase origin_phrase(const struct variable_record *variable)
{
    if (variable->binding == BINDING_LOCAL)
        return phrase("in %.200s",
                      *or_empty(variable->function) ? variable->function : "a function");
    if (variable->binding == BINDING_SYMBOL)
        return phrase("a global whose type is not known without -g");
    if (variable->binding != BINDING_GLOBAL)
        return phrase("%s", "");
    return variable->scope ? phrase("of %.200s", variable->scope) : phrase("global");
}

/* One name may stand for different variables on different ranks. A plain global needs no word. */
static void print_origins(const struct printer *printer, const record_vector *records, size_t index,
                          const char *expression)
{
    struct text_pool origins = {0};
    VECTOR_OF(struct origin {
        const char *words;
        struct rank_set ranks;
    })
    found = {0};
    FOR_EACH_ITEM (record, *records) {
        const struct variable_record *variable = variable_at(*record, index, expression);
        if (!variable || !*origin_phrase(variable).text)
            continue;
        const char *words = text_intern(&origins, origin_phrase(variable).text);
        if ((size_t)text_number(words) >= found.count)
            vector_append(&found)->words = words;
        add_rank(&found.items[text_number(words)].ranks, *record);
    }
    FOR_EACH_ITEM (origin, found) {
        char *ranks = ranks_phrase(&origin->ranks, printer->options->all);
        if (found.count > 1 || strcmp(origin->words, "global") != 0) {
            fputs("  (", printer->out);
            text_print(printer->out, origin->words);
            fprintf(printer->out, "%s%s)\n", found.count > 1 ? " on " : "",
                    found.count > 1 ? ranks : "");
        }
        free(ranks);
        rank_set_deinit(&origin->ranks);
    }
    free(found.items);
    text_pool_deinit(&origins);
}

static void print_variable(struct printer *printer, const record_vector *records, size_t index,
                           const char *expression)
{
    reading_list readings = {0};
    printer->is_fortran = false;
    FOR_EACH_ITEM (record, *records) {
        const struct variable_record *variable = variable_at(*record, index, expression);
        if (!variable)
            continue;
        *vector_append(&readings) = (struct reading){*record, &variable->value};
        printer->is_fortran |= variable->fortran;
    }
    fold_list folds = fold_readings(printer, &readings);
    if (folds.count && is_better_in_parts(printer, expression, &folds))
        print_in_parts(printer, expression, &readings, &folds);
    else
        print_chosen_folds(printer, expression, &folds);
    print_origins(printer, records, index, expression);
    folds_deinit(&folds);
    free(readings.items);
}

void report_variables(FILE *out, const record_vector *records, const struct report_options *options)
{
    struct printer printer = {.out = out, .options = options};
    const struct rank_record *model = NULL;
    FOR_EACH_ITEM (record, *records)
        if (!model && (*record)->variables.count)
            model = *record;
    print_overview(out, records, "");
    if (model)
        fputc('\n', out);
    for (size_t i = 0; model && i < model->variables.count; i++)
        print_variable(&printer, records, i, or_empty(model->variables.items[i].expression));
    print_troubles(out, records, NULL, options);
}
