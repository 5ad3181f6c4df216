#include "diagnosis/text_builder.h"

#include <string.h>

void say_text(struct words *words, const char *text)
{
    size_t length = strlen(text);
    if (words->length + length >= words->capacity) {
        words->capacity = 2 * (words->length + length) + 64;
        words->text = xreallocarray(words->text, words->capacity, 1);
    }
    memcpy(words->text + words->length, text, length + 1);
    words->length += length;
}

void say(struct words *words, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    say_text(words, text);
}

char *words_take(struct words *words)
{
    char *text = words->text ? words->text : xstrdup("");
    *words = (struct words){0};
    return text;
}
