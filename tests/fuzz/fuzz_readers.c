/* Both interfaces over every reader. The input picks a capture from tests/fixtures and then lists
 * words to overwrite, so that the fuzzer starts from real structures. */
#include "tests/unit/drive_plugin.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_EDITS = 32 };

struct edit {
    uint16_t region;
    uint16_t word;
    uint16_t is_link; /* if odd, the value picks a region to point into */
    uint16_t link_offset;
    uint64_t value;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct fake_process *processes;
    static size_t process_count;
    if (!process_count)
        process_count = load_all_fixtures(&processes);
    if (size == 0)
        return 0;
    struct fake_process *process = &processes[data[0] % process_count];
    const struct fake_region *regions = process->regions;
    struct wound wounds[MOST_EDITS];
    size_t count = 0;
    for (struct edit edit; count < MOST_EDITS && 1 + (count + 1) * sizeof edit <= size; count++) {
        memcpy(&edit, data + 1 + count * sizeof edit, sizeof edit);
        const struct fake_region *linked = &regions[edit.value % process->region_count];
        if (edit.is_link % 2)
            edit.value = linked->address + edit.link_offset * 8 % linked->size;
        wounds[count] = fake_wound(process, &regions[edit.region % process->region_count],
                                   edit.word, edit.value);
    }
    free(drive_queues(process));
    drive_handles(process);
    if (fake_allocator.live != 0)
        abort();
    while (count > 0)
        fake_heal(process, wounds[--count]);
    return 0;
}
