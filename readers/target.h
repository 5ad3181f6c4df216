/* The target's memory, for one reading of a stopped process. Widths, byte order and bounds are
 * handled here, so that a reader can look like the structure that it reads. */
#ifndef MPIQ_READERS_TARGET_H
#define MPIQ_READERS_TARGET_H

#include "readers/arena.h"
#include "readers/problem.h"

#include <stdint.h>

/* The host's side of one process. */
struct host {
    const mqs_basic_callbacks *basic;
    const mqs_image_callbacks *image_callbacks;
    const mqs_process_callbacks *process_callbacks;
    mqs_image *image;
    mqs_process *process;
};

struct target {
    const struct host *host;
    int pointer_size;
    int long_size;
    bool big_endian;
    struct plugin_arena
        scratch; /* fetched bytes, and whatever a reader needs only while it reads */
    struct region **regions;
    size_t views_left; /* bounds the whole reading, however its lists are tangled */
};

enum problem target_init(struct target *target, const struct host *host);
void target_deinit(struct target *target);

/* The address of a global variable, or 0. */
mqs_taddr_t target_symbol(const struct target *target, const char *name);

/* A window on the target's bytes. Once a read fails, `error` keeps the first cause and every
 * value is 0, so a run of reads needs one check, at its end. */
struct view {
    const struct target *target;
    mqs_taddr_t address;
    const unsigned char *bytes;
    size_t size;
    enum problem error;
};

/* Fetches the bytes, unless they lie inside an earlier view: view a whole slab first, and its
 * objects cost nothing. They last until target_deinit. A view holds at most 256 MiB. */
struct view view_at(struct target *target, mqs_taddr_t address, size_t size);

/* A view of `count` items, refusing a count that is negative or absurd. */
struct view view_array(struct target *target, mqs_taddr_t address, int64_t count, size_t size);

/* Marks the view as damaged unless the condition holds. */
void view_require(struct view *view, bool condition);

/* Offsets are relative to the view; a negative one, as of an absent field, is an error. */
uint64_t view_unsigned(struct view *view, int64_t offset, int width);
int64_t view_signed(struct view *view, int64_t offset, int width);
int view_int(struct view *view, int64_t offset);
bool view_bool(struct view *view, int64_t offset);
mqs_taddr_t view_pointer(struct view *view, int64_t offset);
uint64_t view_size(struct view *view, int64_t offset); /* a size_t */

/* Copies a char array of `width` bytes, cut to fit `text` and always terminated. */
void view_text(struct view *view, int64_t offset, size_t width, char *text, size_t capacity);

/* Copies the C string at `address`, cut to fit; it may end just before an unmapped page. */
enum problem target_string(struct target *target, mqs_taddr_t address, char *text, size_t capacity);

/* Detects a cycle in a linked list in constant space. Zero it, then pass it every node. */
struct walk {
    mqs_taddr_t landmark;
    size_t steps;
};

/* False once the list has been seen to loop, which takes up to three laps; or after 2^24 nodes. */
bool walk_step(struct walk *walk, mqs_taddr_t node);

#endif
