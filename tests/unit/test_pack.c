/* The rank record's way into a pack and back. */
#include "tests/unit/unit.h"

#include "snapshot/file/pack_form.h"

#include <stdlib.h>
#include <string.h>

/* A value of every type that the schema has, known and not. Quotes are written as '. */
static const char EVERY_TYPE[] =
    "{'type':'rank','rank':9223372036854775807,'size':-9223372036854775807,'host':'\\u00E9',"
    "'pid':null,'program':'','exited':true,'runtime':null,'phase':'finalized',"
    "'vendor':{'a':'rank','':null},"
    "'communicators':[{'handle':'0xffffffffffffffff',"
    "'topology':{'kind':null,'dims':[2,null],'periods':[true,false,null]},'sends':null,"
    "'receives':[],'unexpected':[{'peer':'any','tag':-16,'buffer':null,'actual':{}}],"
    "'collectives':null,'incomplete':['unexpected']},{'handle':'0x0'}],"
    "'sees':['calls','queues'],'predefined_names':{'A':{'type':'request','null':true},'B':null},"
    "'threads':[{'mpi_state':null}],'warnings':['',null]}";

static struct rank_record *example(void)
{
    char *json = xstrdup(EVERY_TYPE);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    struct rank_record *record =
        record_parse(json, strlen(json), PART_ALL, NULL, &(struct error){0});
    assert_non_null(record);
    free(json);
    return record;
}

static bool print_record(struct rank_record *record, void *out)
{
    record_print(out, record);
    record_destroy(record);
    return true;
}

/* The records as JSON, or NULL if the pack is damaged. The caller frees the text. */
static char *unpacked(const char *line, size_t length)
{
    char *text;
    size_t size;
    FILE *out = xopen_memstream(&text, &size);
    bool is_whole = pack_read(&(struct line){.text = line, .size = length}, print_record, out);
    fclose(out);
    if (is_whole)
        return text;
    free(text);
    return NULL;
}

/* Packs the example so many times, and gives in *json how the same is saved. */
static char *packed(int copies, char **json)
{
    size_t size;
    FILE *out = xopen_memstream(json, &size);
    struct pack_writer *writer = pack_writer_create();
    for (int i = 0; i < copies; i++) {
        struct rank_record *record = example();
        assert_false(pack_writer_is_full(writer));
        assert_true(pack_writer_add(writer, record));
        print_record(record, out);
    }
    fclose(out);
    assert_int_equal(pack_writer_is_full(writer), copies == PACK_RECORD_LIMIT);
    char *line = pack_writer_take(writer);
    assert_null(pack_writer_take(writer));
    pack_writer_destroy(writer);
    return line;
}

TEST(a_full_pack_gives_back_every_value_and_shares_what_is_equal)
{
    char *json, *line = packed(PACK_RECORD_LIMIT, &json), *back = unpacked(line, strlen(line));
    assert_string_equal(back, json);
    assert_in_range(strlen(line), 1, 2 * sizeof EVERY_TYPE);
    free(json);
    free(line);
    free(back);
}

TEST(a_line_that_is_cut_off_is_damaged)
{
    char *json, *line = packed(1, &json);
    for (size_t length = 0; length < strlen(line) - strlen("\"}\n"); length++)
        assert_null(unpacked(line, length));
    free(json);
    free(line);
}

/* The checksum hides such bytes from a fuzzer. */
TEST(no_change_to_the_bytes_does_harm)
{
    static const char replacements[] = {0, 1, 2, 5, 0x7f, (char)0x80, (char)0xff};
    char *json, *line = packed(2, &json);
    struct byte_buffer bytes = {0};
    bytes.bytes =
        (char *)pack_line_bytes(&(struct line){.text = line, .size = strlen(line)}, &bytes.size);
    size_t refused = 0;
    for (size_t i = 0; i < bytes.size * sizeof replacements; i++) {
        char *byte = &bytes.bytes[i / sizeof replacements], original = *byte;
        *byte = replacements[i % sizeof replacements];
        char *changed = pack_line_create(&bytes), *back = unpacked(changed, strlen(changed));
        refused += !back;
        *byte = original;
        free(changed);
        free(back);
    }
    assert_in_range(refused, bytes.size, bytes.size * sizeof replacements - 1);
    free(bytes.bytes);
    free(json);
    free(line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_pack_gives_back_every_value_and_shares_what_is_equal),
        cmocka_unit_test(a_line_that_is_cut_off_is_damaged),
        cmocka_unit_test(no_change_to_the_bytes_does_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
