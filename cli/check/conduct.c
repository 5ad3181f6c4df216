#include "cli/check/conduct.h"

#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

struct conduct *conduct;

void note_fault_about(enum fault fault, const char *topic, const char *format, ...)
{
    struct finding *finding = conduct->findings, *end = finding + conduct->finding_count;
    while (finding < end && (finding->format != format || strcmp(finding->topic, topic) != 0))
        finding++;
    if (finding == conduct->findings + COUNT_OF(conduct->findings) || finding->count++)
        return;
    conduct->finding_count++;
    finding->fault = fault;
    finding->format = format;
    snprintf(finding->topic, sizeof finding->topic, "%s", topic);
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    snprintf(finding->text, sizeof finding->text, "%.330s%s", text, conduct->situation);
    free(text);
}

bool is_poison(const void *memory, size_t size)
{
    const unsigned char *bytes = memory;
    return bytes[0] == POISON && memcmp(bytes, bytes + 1, size - 1) == 0;
}
