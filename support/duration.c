#include "support/duration.h"

#include "support/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Each of these moves *text past what it has read. */
static bool take_number(const char **text, double *number)
{
    const char *start = *text;
    if (!isdigit((unsigned char)*start) && *start != '.')
        return false;
    char *end;
    *number = strtod(start, &end);
    *text = end;
    return end != start;
}

/* The unit's seconds, or 0. */
static double take_unit(const char **text)
{
    static const struct {
        const char *names[5];
        double seconds;
    } units[] = {{{"ms", "msec"}, 1e-3},
                 {{"s", "sec", "secs", "second", "seconds"}, 1},
                 {{"m", "min", "mins", "minute", "minutes"}, MINUTE},
                 {{"h", "hr", "hrs", "hour", "hours"}, HOUR},
                 {{"d", "day", "days"}, DAY}};
    const char *word = after_blanks(*text);
    size_t length = 0;
    while (isalpha((unsigned char)word[length]))
        length++;
    *text = after_blanks(word + length);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        for (size_t k = 0; k < COUNT_OF(units[i].names) && units[i].names[k]; k++)
            if (strlen(units[i].names[k]) == length &&
                !strncasecmp(word, units[i].names[k], length))
                return units[i].seconds;
    }
    return 0;
}

static bool parse_with_units(const char *text, double *seconds)
{
    double number, previous_unit = INFINITY;
    *seconds = 0;
    do {
        if (!take_number(&text, &number))
            return false;
        bool is_bare = previous_unit == INFINITY && !*after_blanks(text);
        double unit = is_bare ? 1 : take_unit(&text);
        if (unit == 0 || unit >= previous_unit)
            return false;
        *seconds += number * unit;
        previous_unit = unit;
    } while (*after_blanks(text));
    return true;
}

static bool parse_with_colons(const char *text, double *seconds)
{
    double days = 0, field;
    bool has_days = strchr(text, '-');
    if (has_days && !(take_number(&text, &days) && *text++ == '-'))
        return false;
    int fields = 0;
    for (*seconds = 0; fields < 3 && (!fields || *text == ':'); fields++) {
        text += fields > 0;
        if (!take_number(&text, &field) || (fields && field >= 60))
            return false;
        *seconds = *seconds * 60 + field;
    }
    if (has_days && fields == 2) /* hours and minutes */
        *seconds *= 60;
    *seconds += days * DAY;
    return !*after_blanks(text);
}

bool duration_parse(const char *text, double *seconds)
{
    text = after_blanks(text);
    return (strchr(text, ':') ? parse_with_colons : parse_with_units)(text, seconds) &&
           *seconds < 1e8;
}
