/* Groups, ops, infos, windows, files, sessions and messages. */
#include "report/objects.h"

#include "report/comm_index.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MEMBERS_WIDTH = 60, PAIRS_IN_A_LINE = 3, VALUE_WIDTH = 40 };

static const char *or_cannot_tell(const char *text)
{
    return *or_empty(text) ? text : "cannot tell";
}

static void add_text_field(struct text_table *table, const char *label, const char *text)
{
    add_field(table, label);
    text_table_add(table, "%s", or_cannot_tell(text));
}

static void add_number_field(struct text_table *table, const char *label, struct number number)
{
    add_text_field(table, label, is_known(number) ? number_phrase(number).text : NULL);
}

/* `word` gives that of the bit with an index. */
static struct phrase words_phrase(struct word_set set, const char *(*word)(unsigned index))
{
    struct phrase words = {""};
    for (unsigned i = 0; *word(i); i++)
        if (set.bits >> i & 1)
            words = phrase("%s%s%s", words.text, *words.text ? ", " : "", word(i));
    return *words.text || !is_known(set) ? words : phrase("none");
}

/* Runs of ranks are joined as in a communicator's group, and "?" is a process of another job. */
static void write_members(FILE *out, number_list members)
{
    for (size_t i = 0; i < members.count;) {
        fputs(i ? "," : "", out);
        struct rank_set run = {0};
        for (int64_t rank; i < members.count && run.count < RANK_LIMIT &&
                           (rank = number_or(members.items[i], -1)) >= 0 && rank < RANK_LIMIT;
             i++)
            rank_set_append(&run, (int)rank);
        char *text = run.count ? rank_group_text(&run) : xstrdup("?");
        fputs(text, out);
        free(text);
        i += !run.count;
        rank_set_deinit(&run);
    }
}

static void add_members(struct text_table *table, number_list members)
{
    if (!members.count) {
        text_table_add(table, is_whole(members) ? "none" : "cannot tell");
        return;
    }
    char *text;
    size_t length;
    FILE *out = xopen_memstream(&text, &length);
    write_members(out, members);
    fclose(out);
    if (length <= MEMBERS_WIDTH || text_table_shows_all(table))
        text_table_add(table, "%s%s", text, is_whole(members) ? "" : " and perhaps more");
    else
        text_table_add(table, "%.*s... (--all shows the rest)", MEMBERS_WIDTH, text);
    free(text);
}

static void add_errhandler_field(struct text_table *table, const char *errhandler)
{
    add_field(table, "error handler");
    if (strncmp(or_empty(errhandler), "0x", 2) == 0) {
        text_table_add(table, "the program's own");
        text_table_detail(table, " %s", errhandler);
    } else {
        text_table_add(table, "%s", or_cannot_tell(errhandler));
    }
}

/* A predefined name alone, or the noun with any name that the program gave. */
static void add_title(struct text_table *table, const char *noun,
                      const struct object_record *object)
{
    const char *name = or_empty(object->name);
    if (object->predefined && *name)
        text_table_add(table, "%s", name);
    else
        text_table_add(table, "%s%s%s%s", noun, *name ? " \"" : "", name, *name ? "\"" : "");
}

static void add_communicator(struct text_table *table, const struct object_record *object,
                             const struct comm_index *comms)
{
    const struct comm_record *comm = comm_index_find_id(comms, object->communicator);
    if (comm)
        text_table_add(table, " on %s", comm_phrase(comm).text);
}

/* ---- Groups, ops and infos ---- */

void add_group_object(struct text_table *table, const struct object_record *group,
                      const struct comm_index *comms)
{
    (void)comms;
    add_title(table, "group", group);
    if (is_whole(group->members) && group->members.count)
        text_table_add(table, " of %" PRIu32, group->members.count);
    text_table_note(table, "world ranks: ");
    add_members(table, group->members);
}

void add_op(struct text_table *table, const struct object_record *op,
            const struct comm_index *comms)
{
    (void)comms;
    add_title(table, "op", op);
    if (op->predefined)
        return;
    if (is_known(op->function))
        text_table_add(table, " %s", function_phrase(&op->function).text);
    else
        text_table_add(table, " with an unknown function");
    if (*language_word(op->language) && op->language != LANGUAGE_C)
        text_table_note(table, "in %s", language_word(op->language));
    text_table_note(table, op->commutes == TRUTH_YES  ? "commutes"
                           : op->commutes == TRUTH_NO ? "does not commute"
                                                      : "cannot tell whether it commutes");
}

static bool fits_in_a_line(const struct object_record *info)
{
    bool fits = info->pairs.count <= PAIRS_IN_A_LINE;
    FOR_EACH_ITEM (pair, info->pairs)
        fits &= strlen(or_empty(pair->key)) + strlen(or_empty(pair->value)) <= VALUE_WIDTH;
    return fits;
}

void add_info(struct text_table *table, const struct object_record *info,
              const struct comm_index *comms)
{
    (void)comms;
    add_title(table, "info", info);
    if (!is_known(info->pairs)) {
        text_table_note(table, "cannot tell its keys");
        return;
    }
    text_table_add(table, " with %s%s", is_whole(info->pairs) ? "" : "at least ",
                   count_phrase(info->pairs.count, "key").text);
    for (size_t i = 0; i < info->pairs.count && fits_in_a_line(info); i++)
        text_table_add(table, "%s%s = \"%s\"", i ? ", " : ": ", or_empty(info->pairs.items[i].key),
                       or_empty(info->pairs.items[i].value));
}

void add_info_details(struct text_table *table, const struct object_record *info)
{
    for (size_t i = fits_in_a_line(info) ? info->pairs.count : 0; i < info->pairs.count; i++) {
        text_table_item(table, i, info->pairs.count, 1, "keys");
        text_table_line(table, 1);
        text_table_add(table, "%s = \"%s\"", or_empty(info->pairs.items[i].key),
                       or_empty(info->pairs.items[i].value));
    }
}

/* ---- Windows and files ---- */

void add_window(struct text_table *table, const struct object_record *window,
                const struct comm_index *comms)
{
    add_title(table, "window", window);
    add_communicator(table, window, comms);
    text_table_note(table, "%s", bytes_phrase(window->bytes).text);
}

static void add_locks(struct text_table *table, const struct object_record *window)
{
    if (!window->locks.count)
        add_text_field(table, "locks held", is_whole(window->locks) ? "none" : NULL);
    for (size_t i = 0; i < window->locks.count; i++) {
        text_table_item(table, i, window->locks.count, 1, "locks");
        add_text_field(table, "locks held", lock_phrase(&window->locks.items[i]).text);
    }
    add_if_partial(table, 1, window->locks.presence, "locks");
}

void add_window_details(struct text_table *table, const struct object_record *window)
{
    add_field(table, "world ranks");
    add_members(table, window->members);
    add_text_field(table, "flavour", window_flavor_word(window->flavor));
    add_field(table, "base");
    text_table_address(table, or_cannot_tell(address_phrase(window->base).text));
    add_number_field(table, "bytes", window->bytes);
    add_number_field(table, "disp. unit", window->displacement_unit);
    add_errhandler_field(table, window->errhandler);
    text_table_part(table);
    add_text_field(table, "open epochs", words_phrase(window->epochs, epoch_word).text);
    add_locks(table, window);
}

void add_file(struct text_table *table, const struct object_record *file,
              const struct comm_index *comms)
{
    add_title(table, "file", file);
    add_communicator(table, file, comms);
    if (is_known(file->mode))
        text_table_add(table, " (%s)", words_phrase(file->mode, file_mode_word).text);
}

void add_file_details(struct text_table *table, const struct object_record *file)
{
    add_field(table, "world ranks");
    add_members(table, file->members);
    if (!is_known(file->mode))
        add_text_field(table, "mode", NULL);
    add_text_field(table, "atomic", truth_phrase(file->atomic));
    add_errhandler_field(table, file->errhandler);
    text_table_part(table);
    if (is_known(file->displacement) || (file->etype && is_known(*file->etype))) {
        add_number_field(table, "displacement", file->displacement);
        add_field(table, "etype");
        add_datatype_summary(table, file->etype);
        add_field(table, "filetype");
        add_datatype_summary(table, file->filetype);
        add_text_field(table, "datarep", file->representation);
    } else {
        add_text_field(table, "view", NULL);
    }
    add_number_field(table, "position", file->position);
}

/* ---- Sessions and messages ---- */

void add_session(struct text_table *table, const struct object_record *session,
                 const struct comm_index *comms)
{
    (void)comms;
    add_title(table, "session", session);
    const char *level = thread_level_word(session->thread_level);
    text_table_note(table, "thread level %s", *level ? level : "unknown");
}

void add_session_details(struct text_table *table, const struct object_record *session)
{
    add_errhandler_field(table, session->errhandler);
}

void add_message(struct text_table *table, const struct object_record *message,
                 const struct comm_index *comms)
{
    add_title(table, "message", message);
    if (message->predefined)
        return;
    text_table_add(table, " from ");
    add_peer(table, message->source, message->world_source);
    add_communicator(table, message, comms);
    text_table_note(table, "%s", tag_phrase(message->tag).text);
    text_table_note(table, "%s", bytes_phrase(message->bytes).text);
}
