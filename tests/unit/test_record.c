/* The rank record's way from JSON to C types and back. */
#include "tests/unit/unit.h"

#include "snapshot/record_json.h"

#include <stdlib.h>
#include <string.h>

/* JSON is written with ' for ". The caller frees the text. */
static char *quoted(const char *text)
{
    char *json = xstrdup(text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json;
}

static struct rank_record *parsed(const char *text, unsigned parts, struct error *error)
{
    char *json = quoted(text);
    struct rank_record *record = record_parse(json, strlen(json), parts, NULL, error);
    free(json);
    return record;
}

static struct rank_record *whole(const char *text)
{
    struct error error;
    struct rank_record *record = parsed(text, PART_ALL, &error);
    if (!record)
        fail_msg("%s", error.message);
    return record;
}

/* A copy is written, after the record is destroyed, to show that the two share nothing. */
static char *printed(struct rank_record *record)
{
    struct rank_record *copy = record_copy(record);
    record_destroy(record);
    char *text;
    size_t size;
    FILE *out = xopen_memstream(&text, &size);
    record_print(out, copy);
    fclose(out);
    record_destroy(copy);
    text[size - 1] = '\0';
    return text;
}

static void assert_written_as(struct rank_record *record, const char *expected)
{
    char *text = printed(record), *json = quoted(expected);
    assert_string_equal(text, json);
    free(text);
    free(json);
}

TEST(absent_unknown_empty_and_partial_lists_stay_apart)
{
    const char *text = "{'communicators':[{'sends':null,'receives':[],'unexpected':[{'tag':'any'}],"
                       "'incomplete':['unexpected']}]}";
    struct rank_record *record = whole(text);
    const struct comm_record *comm = record->communicators.items;
    assert_int_equal(comm->history.presence, VALUE_ABSENT);
    assert_int_equal(comm->queues[mqs_pending_sends].presence, VALUE_UNKNOWN);
    assert_int_equal(comm->queues[mqs_pending_receives].presence, VALUE_KNOWN);
    assert_int_equal(comm->queues[mqs_unexpected_messages].presence, VALUE_PARTIAL);
    assert_int_equal(comm->queues[mqs_unexpected_messages].items->tag.value, MPIDBG_ANY);
    assert_written_as(record, text);
}

TEST(what_a_newer_release_wrote_is_written_as_it_came)
{
    static const char *const texts[] = {
        "{'new':{'a':[1.50,{'b':null}],'c':'\\u00E9'},'rank':1,'later':false}",
        "{'size':2,'rank':1,'type':'rank'}",
        "{'phase':'migrating','sees':['calls','everything'],'exited':false}",
        "{'communicators':[{'id':'0','colour':7,'sends':[{'state':'queued','gpu':true}]}]}",
        "{'requests':[{'origin':null,'peer':-2}],'incomplete':['requests','streams']}",
        "{'predefined_names':{'A':{'handle':'0x1','type':'comm'},'B':{'type':'group'}}}",
        "{'object':{'type':'status','source':'null','extra':[]}}",
        "{'rank':'one','threads':[1,{}],'warnings':{},'job':'a\\u0000b','progress':'12'}",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_written_as(whole(texts[i]), texts[i]);
}

TEST(value_of_another_type_is_never_known)
{
    struct rank_record *record =
        whole("{'rank':1.0,'phase':'migrating','sees':['calls','everything'],'threads':[{},null],"
              "'progress':'0xg','job':7,'exited':'yes'}");
    assert_false(is_known(record->rank) || is_known(record->threads) || is_known(record->progress));
    assert_false(text_is_known(record->job) || record->exited || record->threads.count);
    assert_int_equal(record->phase, WORD_FOREIGN);
    assert_int_equal(record->sees.bits, SEES_CALLS);
    record_destroy(record);
}

TEST(blanks_go_and_text_becomes_ascii)
{
    assert_written_as(
        whole("{\n 'job' : '\xc3\xa9\xf0\x9f\x98\x80\\u001b' ,\n 'new' :\t[ 1 , 2 ]\n}"),
        "{'job':'\\u00E9\\uD83D\\uDE00\\u001B','new':[1,2]}");
    struct rank_record *record = record_create();
    record->host = record_text(record, "a\xff");
    assert_written_as(record, "{'type':'rank','format':1,'host':'a\\uFFFD'}");
}

TEST(reading_only_some_parts_equals_trimming)
{
    const char *text = "{'communicators':[{'id':'0','sends':[{'tag':1,'sequence':4}],'traffic':7},"
                       "{'id':'1','internal':true}],'requests':[],'looks':null}";
    const char *trimmed = "{'communicators':[{'id':'0','sends':[{'tag':1}]}]}";
    assert_written_as(parsed(text, PART_QUEUES, &(struct error){0}), trimmed);
    struct rank_record *record = whole(text);
    record_keep(record, PART_QUEUES);
    assert_written_as(record, trimmed);
}

TEST(update_sets_only_the_members_that_are_present)
{
    struct rank_record *record = whole("{'job':'a','rank':1,'size':2}");
    record_update(record, whole("{'size':null,'warnings':['w']}"));
    assert_written_as(record, "{'job':'a','rank':1,'size':null,'warnings':['w']}");
}

TEST(faults_are_told_apart_by_their_code)
{
    char deep[300] = "{'a':";
    memset(deep + strlen(deep), '[', 200);
    const struct {
        const char *text;
        enum error_code code;
    } cases[] = {{"{'rank':1,'job':'ab", ERROR_CUT_OFF},
                 {"{'rank':1", ERROR_CUT_OFF},
                 {"{'rank':1,,}", ERROR_DAMAGED},
                 {"[{}]", ERROR_DAMAGED},
                 {"null ", ERROR_DAMAGED},
                 {deep, ERROR_OTHER}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_null(parsed(cases[i].text, PART_ALL, &error));
        assert_int_equal(error.code, cases[i].code);
    }
}

TEST(format_1_fixtures_are_written_byte_for_byte)
{
    static const char *const names[] = {"openmpi", "recorder"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *path =
            xasprintf("%s/tests/fixtures/snapshot-1-%s.jsonl", getenv("MPIQ_SOURCE"), names[i]);
        FILE *file = fopen(path, "r");
        assert_non_null(file);
        char *line = NULL;
        size_t room = 0, count = 0;
        for (ssize_t size; (size = getline(&line, &room, file)) > 0; count++) {
            line[size - 1] = '\0';
            assert_written_as(whole(line), line);
        }
        assert_true(count >= 2);
        fclose(file);
        free(line);
        free(path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_unknown_empty_and_partial_lists_stay_apart),
        cmocka_unit_test(what_a_newer_release_wrote_is_written_as_it_came),
        cmocka_unit_test(value_of_another_type_is_never_known),
        cmocka_unit_test(blanks_go_and_text_becomes_ascii),
        cmocka_unit_test(reading_only_some_parts_equals_trimming),
        cmocka_unit_test(update_sets_only_the_members_that_are_present),
        cmocka_unit_test(faults_are_told_apart_by_their_code),
        cmocka_unit_test(format_1_fixtures_are_written_byte_for_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
