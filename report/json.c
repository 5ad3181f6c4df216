#include "report/report.h"

#include "snapshot/record_json.h"

enum { RANKS_FORMAT = 1 };

void report_json(FILE *out, const record_vector *records)
{
    struct json_writer *writer = json_writer_create(out);
    json_begin_object(writer, NULL);
    json_write_text(writer, "type", "ranks");
    json_write_integer(writer, "format", RANKS_FORMAT);
    json_begin_array(writer, "ranks");
    for (size_t i = 0; i < records->count; i++) {
        struct rank_record shown = *records->items[i];
        if (is_present(shown.object) || is_present(shown.variables))
            shown.communicators = (__typeof__(shown.communicators)){0};
        record_write(writer, &shown);
    }
    json_end_array(writer);
    json_end_object(writer);
    json_writer_destroy(writer);
    fputc('\n', out);
}
