#include "collect/shared_pages.h"

#include "debugger_shim/process/procfs.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How many mappings are searched, and how many pages of each. */
enum { MAPPING_LIMIT = 256, SEARCHED_PAGE_LIMIT = 1 << 16 };

/* A line of maps is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool is_shared_memory(const char *line)
{
    const char *permissions = strchr(line, ' '), *path = strchr(line, '/');
    if (!permissions || strncmp(permissions, " rw-s", 5) != 0 || !path)
        return false;
    return strncmp(path, "/dev/", 5) != 0 || !strncmp(path, "/dev/shm/", 9) ||
           !strncmp(path, "/dev/zero", 9) || !strncmp(path, "/dev/hugepages/", 15);
}

/* pagemap has a word for each page, whose top bit is set if the page is present. */
static page_list pages_in_use(int pagemap, const char *line)
{
    char *rest;
    uint64_t page_size = getpagesize(), start = strtoull(line, &rest, 16);
    uint64_t count = (strtoull(rest + 1, NULL, 16) - start) / page_size;
    count = count < SEARCHED_PAGE_LIMIT ? count : SEARCHED_PAGE_LIMIT;
    uint64_t *entries = xcalloc(count + 1, sizeof *entries);
    ssize_t size = pread(pagemap, entries, count * sizeof *entries,
                         (off_t)(start / page_size * sizeof *entries));
    page_list pages = {0};
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *entries; i++)
        if (entries[i] >> 63)
            *vector_append(&pages) = start + i * page_size;
    free(entries);
    return pages;
}

page_list shared_pages_choose(pid_t pid, size_t limit)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/pagemap", pid);
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return (page_list){0};
    page_list mappings[MAPPING_LIMIT], chosen = {0};
    size_t count = 0;
    char *maps = procfs_read(pid, "maps", NULL);
    for (char *rest = maps, *line; count < MAPPING_LIMIT && (line = strsep(&rest, "\n"));)
        if (is_shared_memory(line))
            mappings[count++] = pages_in_use(pagemap, line);
    free(maps);
    close(pagemap);

    /* Each mapping gives a page in turn, from either end: queues' heads lie before or after their
     * cells. */
    for (size_t turn = 0; turn < limit; turn++) {
        for (const page_list *pages = mappings; pages < mappings + count; pages++)
            if (turn < pages->count && chosen.count < limit)
                *vector_append(&chosen) =
                    pages->items[turn % 2 ? pages->count - 1 - turn / 2 : turn / 2];
    }
    for (size_t i = 0; i < count; i++)
        free(mappings[i].items);
    return chosen;
}
