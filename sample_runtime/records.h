/* Each of the runtime's objects begins with its registry record, and each record with its link, so
 * a pointer to one is a pointer to all three. The registry's lists are the only lists of them. */
#ifndef MPIQ_SAMPLE_RECORDS_H
#define MPIQ_SAMPLE_RECORDS_H

#include "mpiq_registry.h"

/* The body may unlink and free the item. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared. */
#define FOR_EACH(tag, item, list)                                                                  \
    for (struct tag *item = (struct tag *)(list).first, *following;                                \
         (item) && (following = (struct tag *)(item)->record.link.next, 1); (item) = following)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
