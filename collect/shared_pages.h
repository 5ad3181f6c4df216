/* Chooses pages of the memory that a process shares with others, where messages leave traces. */
#ifndef MPIQ_COLLECT_SHARED_PAGES_H
#define MPIQ_COLLECT_SHARED_PAGES_H

#include "support/memory.h"

#include <stdint.h>
#include <sys/types.h>

typedef VECTOR_OF(uint64_t) page_list;

/* The addresses of at most `limit` pages. All are pages that the process has in use, because to
 * read any other would make the kernel allocate it. The caller frees the items. */
page_list shared_pages_choose(pid_t pid, size_t limit);

#endif
