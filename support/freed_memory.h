/* A rank is sampled while it runs, and then read again while it is stopped. With long queues, half
 * of that stop would go into page faults for the memory that the first reading has just freed. */
#ifndef MPIQ_SUPPORT_FREED_MEMORY_H
#define MPIQ_SUPPORT_FREED_MEMORY_H

#include <limits.h>
#include <malloc.h>

/* From now on the process keeps what it frees, until freed_memory_give_back. */
static inline void freed_memory_keep(void)
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

static inline void freed_memory_give_back(void)
{
    malloc_trim(0);
}

#endif
