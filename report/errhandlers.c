#include "report/objects.h"

#include <string.h>

struct phrase errhandler_summary(const json_t *errhandler)
{
    if (member_flag(errhandler, "predefined"))
        return phrase("%s", member_text(errhandler, "name"));
    const char *kind = member_text(errhandler, "kind");
    const char *language = member_text(errhandler, "language");
    return phrase("%s%s%s%serror handler %s%s", language, *language ? " " : "", kind,
                  *kind ? " " : "", function_phrase(json_object_get(errhandler, "callback")).text,
                  member_flag(errhandler, "freed") ? ", freed but still in use" : "");
}

void add_errhandler(struct sheet *sheet, const json_t *errhandler, const json_t *comms_by_handle,
                    bool with_handles)
{
    sheet_add(sheet, "%s", errhandler_summary(errhandler).text);
    if (list_is_whole(errhandler, "users") &&
        !json_array_size(json_object_get(errhandler, "users")))
        sheet_note(sheet, "unused");
    if (with_handles)
        add_handles(sheet, errhandler);

    sheet_part(sheet);
    json_t *users = json_object_get(errhandler, "users"), *user;
    if (!json_is_array(users)) {
        add_field(sheet, "used by");
        sheet_add(sheet, "cannot tell");
    }
    size_t i;
    json_array_foreach (users, i, user) {
        const char *handle = json_is_string(user) ? json_string_value(user) : "";
        const json_t *comm = json_object_get(comms_by_handle, handle);
        sheet_item(sheet, i, json_array_size(users), 1, "users");
        add_field(sheet, "used by");
        if (comm) {
            sheet_add(sheet, "%s", comm_phrase(comm).text);
        } else {
            const char *kind = member_text(errhandler, "kind");
            bool derived = strcmp(kind, "window") == 0 || strcmp(kind, "file") == 0;
            sheet_add(sheet, "%s", derived ? kind : "a window, a file or one of the MPI's own");
            sheet_detail(sheet, " %s", handle);
        }
    }
    add_if_incomplete(sheet, 1, errhandler, "users", "users");
}

void report_errhandlers(FILE *out, const json_t *records, const struct report_options *options)
{
    print_overview(out, records, "");
    struct sheet *sheet = sheet_create(records, options);
    size_t i, k;
    json_t *record, *errhandler;
    json_array_foreach (records, i, record) {
        const json_t *list = list_or_explain(sheet, records, i, "errhandlers", "error handlers");
        json_t *comms = comms_by(record, "handle");
        json_array_foreach (list, k, errhandler) {
            sheet_entry(sheet, i);
            add_errhandler(sheet, errhandler, comms, !member_flag(errhandler, "predefined"));
        }
        json_decref(comms);
    }
    sheet_finish(sheet, out);
    print_troubles(out, records, "errhandlers", options);
}
