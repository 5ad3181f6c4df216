/* A debugger for tests. Its process is a set of memory regions and symbols, without types. It
 * counts allocations and fetches, can fail any one of them, and aborts on a plugin that reads an
 * info slot before filling it. */
#ifndef MPIQ_TESTS_FAKE_HOST_H
#define MPIQ_TESTS_FAKE_HOST_H

#include "readers/target.h"

#include <stdio.h>

struct fake_region {
    mqs_taddr_t address;
    size_t size;
    unsigned char *bytes;
};

struct fake_symbol {
    char name[64];
    mqs_taddr_t address;
};

/* Serves as both the mqs_image and the mqs_process. */
struct fake_process {
    struct host host; /* for read_process, and the arguments of the plugin's set-up functions */
    int pointer_size;
    bool big_endian;
    struct fake_region *regions;
    size_t region_count;
    struct fake_symbol *symbols;
    size_t symbol_count;

    /* A live process to fall back on, or NULL. What it answers is kept, for fake_save. */
    void *source;
    bool (*source_read)(void *source, mqs_taddr_t address, size_t size, void *bytes);
    mqs_taddr_t (*source_symbol)(void *source, const char *name);

    long fetches;
    long fetched_bytes;
    long failing_fetch; /* the value of `fetches` at which one fails; 0 for none */

    mqs_image_info *image_info;
    mqs_process_info *process_info;
    bool has_image_info;
    bool has_process_info;
};

struct fake_allocator {
    long allocations;
    long live;
    long failing_allocation; /* the value of `allocations` at which one fails; 0 for none */
};

extern struct fake_allocator fake_allocator;
extern const mqs_basic_callbacks fake_basic_callbacks;

/* A little-endian 64-bit process with nothing in it. It must not move afterwards. */
void fake_init(struct fake_process *process);
void fake_deinit(struct fake_process *process);

/* Adds a copy of the bytes; where regions overlap, the earliest counts. */
void fake_map(struct fake_process *process, mqs_taddr_t address, const void *bytes, size_t size);
void fake_define(struct fake_process *process, const char *name, mqs_taddr_t address);

/* Overwrites an integer in every region that holds it. */
void fake_poke(struct fake_process *process, mqs_taddr_t address, uint64_t value, int width);

/* Overwrites one word of a region, counting round from its start, until fake_heal undoes it. */
struct wound {
    mqs_taddr_t address;
    int width;
    uint64_t original;
};
struct wound fake_wound(struct fake_process *process, const struct fake_region *region, size_t word,
                        uint64_t value);
void fake_heal(struct fake_process *process, struct wound wound);

/* A capture is text: "target POINTER_SIZE BIG_ENDIAN", then "symbol NAME ADDRESS" and
 * "memory ADDRESS SIZE" lines, each of the latter followed by a line of hex bytes in which
 * "z<count>." stands for zeros. fake_load initialises the process, and aborts on a bad file. */
void fake_save(const struct fake_process *process, FILE *file);
void fake_load(struct fake_process *process, const char *path);

#endif
