/* A text that grows. */
#ifndef MPIQ_DIAGNOSIS_TEXT_BUILDER_H
#define MPIQ_DIAGNOSIS_TEXT_BUILDER_H

#include "support/memory.h"

/* Zero it to begin, and end with words_take. */
struct words {
    char *text;
    size_t length, capacity;
};

void say_text(struct words *words, const char *text);
void say(struct words *words, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Gives the text to the caller, who frees it, and leaves `words` empty. */
char *words_take(struct words *words);

#endif
