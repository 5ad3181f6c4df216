#include "report/objects.h"

#include "report/comm_index.h"

static struct phrase errhandler_summary(const struct errhandler_record *errhandler)
{
    if (errhandler->predefined)
        return phrase("%s", or_empty(errhandler->name));
    const char *kind = errhandler_kind_word(errhandler->kind);
    const char *language = language_word(errhandler->language);
    return phrase("%s%s%s%serror handler %s%s", language, *language ? " " : "", kind,
                  *kind ? " " : "", function_phrase(&errhandler->callback).text,
                  errhandler->freed ? ", freed but still in use" : "");
}

/* What a user must be if it is none of the program's communicators. */
static const char *other_user_words(enum errhandler_kind kind)
{
    return kind == ERRHANDLER_FOR_WINDOW || kind == ERRHANDLER_FOR_FILE
               ? errhandler_kind_word(kind)
               : "a window, a file or one of the MPI's own";
}

void add_errhandler(struct text_table *table, const struct errhandler_record *errhandler,
                    const struct comm_index *comms, bool with_handles)
{
    address_list users = errhandler->users;
    text_table_add(table, "%s", errhandler_summary(errhandler).text);
    if (is_whole(users) && !users.count)
        text_table_note(table, "unused");
    if (with_handles)
        add_handles(table, errhandler->handle, errhandler->fortran_handle);

    text_table_part(table);
    if (!is_known(users)) {
        add_field(table, "used by");
        text_table_add(table, "cannot tell");
    }
    for (size_t i = 0; i < users.count; i++) {
        const struct comm_record *comm = comm_index_find_handle(comms, users.items[i]);
        text_table_item(table, i, users.count, 1, "users");
        add_field(table, "used by");
        if (comm) {
            text_table_add(table, "%s", comm_phrase(comm).text);
        } else {
            text_table_add(table, "%s", other_user_words(errhandler->kind));
            text_table_detail(table, " %s", address_phrase(users.items[i]).text);
        }
    }
    add_if_partial(table, 1, users.presence, "users");
}

static bool has_partial_errhandlers(const struct rank_record *record)
{
    return record->errhandlers.presence == VALUE_PARTIAL;
}

void report_errhandlers(FILE *out, const record_vector *records,
                        const struct report_options *options)
{
    print_overview(out, records, "");
    struct text_table *table = text_table_create(records, options);
    for (size_t i = 0; i < records->count; i++) {
        const struct rank_record *record = records->items[i];
        if (!has_list_or_explain(table, records, i, record->errhandlers.presence, "error handlers"))
            continue;
        struct comm_index comms;
        comm_index_init(&comms, record);
        FOR_EACH_ITEM (errhandler, record->errhandlers) {
            text_table_entry(table, i);
            add_errhandler(table, errhandler, &comms, !errhandler->predefined);
        }
        comm_index_deinit(&comms);
    }
    text_table_finish(table, out);
    print_troubles(out, records, has_partial_errhandlers, options);
}
