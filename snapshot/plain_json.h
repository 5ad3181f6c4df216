/* Gives yajl's events for JSON that is as plain as mpiq mostly writes it: without blanks, escapes,
 * fractions or anything but ASCII. It stops at whatever else it meets, valid or not, and the caller
 * then has yajl read the text from its start. It takes a fifth of the time that yajl does. */
#ifndef MPIQ_SNAPSHOT_PLAIN_JSON_H
#define MPIQ_SNAPSHOT_PLAIN_JSON_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <yajl/yajl_parse.h>

struct plain_json {
    const char *next; /* during an event, it is just past the event's text */
    const char *end;
};

static inline bool plain_take(struct plain_json *json, char letter)
{
    if (json->next == json->end || *json->next != letter)
        return false;
    json->next++;
    return true;
}

static inline bool plain_take_word(struct plain_json *json, const char *text)
{
    size_t size = strlen(text);
    bool is_there = size <= (size_t)(json->end - json->next) && !memcmp(json->next, text, size);
    json->next += is_there ? size : 0;
    return is_there;
}

/* The first quote, backslash, control or byte beyond ASCII; or `end`. */
static inline const char *plain_end_of_letters(const char *at, const char *end)
{
    const uint64_t each = UINT64_C(0x0101010101010101);
    for (uint64_t word; end - at >= (int)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        /* Each of those makes a top bit appear, and disturbs only the bytes after it. */
        uint64_t found = (((word ^ each * '"') - each) | ((word ^ each * '\\') - each) |
                          (word - each * ' ') | word) &
                         each * 0x80;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    while (at < end && (signed char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* Follows the opening quote. */
static inline bool plain_string(struct plain_json *json,
                                int (*event)(void *, const unsigned char *, size_t), void *context)
{
    const char *start = json->next, *end = plain_end_of_letters(start, json->end);
    json->next = end;
    return plain_take(json, '"') && event(context, (const unsigned char *)start, end - start);
}

static inline bool plain_integer(struct plain_json *json, const yajl_callbacks *events,
                                 void *context)
{
    enum { DIGITS_THAT_FIT = 18 };
    bool is_negative = plain_take(json, '-');
    const char *start = json->next, *at = start;
    long long value = 0;
    while (at < json->end && *at >= '0' && *at <= '9' && at - start < DIGITS_THAT_FIT)
        value = value * 10 + (*at++ - '0');
    json->next = at;
    return at > start && (*start != '0' || at == start + 1) &&
           events->yajl_integer(context, is_negative ? -value : value);
}

static inline bool plain_scalar(struct plain_json *json, const yajl_callbacks *events,
                                void *context)
{
    if (plain_take(json, '"'))
        return plain_string(json, events->yajl_string, context);
    if (plain_take_word(json, "null"))
        return events->yajl_null(context);
    if (plain_take_word(json, "true"))
        return events->yajl_boolean(context, true);
    if (plain_take_word(json, "false"))
        return events->yajl_boolean(context, false);
    return plain_integer(json, events, context);
}

/* Reads the object that the text begins with, until an event gives false or it is not plain. The
 * last event before that may be of a wrong value, such as 1 for 1.5. It is inlined so that the
 * events can be too. */
static inline void plain_json_parse(struct plain_json *json, const yajl_callbacks *events,
                                    void *context)
{
    /* A bit for each open object (1) or array (0), the innermost lowest, below a leading 1. */
    uint64_t open = 1;
    for (bool is_first = true; !(open >> 63);) {
        bool is_outside = open == 1, in_object = open & 1;
        if (!is_outside && plain_take(json, in_object ? '}' : ']')) {
            if (!(in_object ? events->yajl_end_map(context) : events->yajl_end_array(context)) ||
                (open >>= 1) == 1)
                return;
            is_first = false;
            continue;
        }
        if (!is_first && !plain_take(json, ','))
            return;
        if (in_object && !is_outside &&
            !(plain_take(json, '"') && plain_string(json, events->yajl_map_key, context) &&
              plain_take(json, ':')))
            return;
        bool goes_on;
        is_first = true;
        if (plain_take(json, '{')) {
            open = open << 1 | 1;
            goes_on = events->yajl_start_map(context);
        } else if (!is_outside && plain_take(json, '[')) {
            open <<= 1;
            goes_on = events->yajl_start_array(context);
        } else {
            is_first = false;
            goes_on = !is_outside && plain_scalar(json, events, context);
        }
        if (!goes_on)
            return;
    }
}

#endif
