/* A variable's value in one line. The text is not yet printable. */
#ifndef MPIQ_REPORT_VALUE_TEXT_H
#define MPIQ_REPORT_VALUE_TEXT_H

#include "snapshot/record.h"

#include <stdio.h>

struct value_style {
    bool is_short;        /* a long array or structure is cut */
    bool hides_addresses; /* which differ from rank to rank for no reason of the program's */
};

/* Whether the value is shown as a list of its items. */
bool value_has_items(const struct value_record *value);

/* `record` is the one that has the value. The caller frees the text. */
char *value_text(const struct rank_record *record, const struct value_record *value,
                 struct value_style style);

#endif
