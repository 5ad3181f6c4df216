#include "readers/slot.h"

#include <stdatomic.h>

static const mqs_basic_callbacks *basic;

/* Some hosts leave a slot uninitialised until it is put, so a slot may be read only when it is
 * known to have been filled. This remembers which were, as far as it has room, so that setting up
 * the second interface finds the first one's info. What it forgets is merely allocated again. */
enum { REMEMBERED_SLOTS = 4093 };
static _Atomic(mqs_process *) filled[REMEMBERED_SLOTS];
static _Atomic(mqs_process_info *) filled_with[REMEMBERED_SLOTS];

static size_t place_of(const mqs_process *process)
{
    return (uintptr_t)process % REMEMBERED_SLOTS;
}

void slot_set_basic_callbacks(const mqs_basic_callbacks *callbacks)
{
    basic = callbacks;
}

enum problem slot_set_up_image(mqs_image *image, const mqs_image_callbacks *callbacks)
{
    if (!basic || !callbacks)
        return PROBLEM_BAD_CALL;
    basic->mqs_put_image_info_fp(image, (mqs_image_info *)callbacks);
    return PROBLEM_NONE;
}

struct host slot_image_host(mqs_image *image)
{
    mqs_image_info *info = basic ? basic->mqs_get_image_info_fp(image) : NULL;
    return (struct host){
        .basic = basic, .image = image, .image_callbacks = (const mqs_image_callbacks *)info};
}

mqs_process_info *slot_process_info(mqs_process *process)
{
    return basic ? basic->mqs_get_process_info_fp(process) : NULL;
}

static mqs_process_info *info_of_other_interface(mqs_process *process, enum interface interface)
{
    size_t place = place_of(process);
    mqs_process_info *info = filled_with[place];
    if (!info || filled[place] != process || slot_process_info(process) != info)
        return NULL;
    return info->interfaces & interface ? NULL : info;
}

enum problem slot_set_up_process(mqs_process *process, const mqs_process_callbacks *callbacks,
                                 enum interface interface)
{
    if (!basic || !callbacks)
        return PROBLEM_BAD_CALL;
    mqs_process_info *info = info_of_other_interface(process, interface);
    if (info) {
        info->interfaces |= interface;
        return PROBLEM_NONE;
    }

    basic->mqs_put_process_info_fp(process, NULL);
    struct host host = slot_image_host(callbacks->mqs_get_image_fp(process));
    host.process = process;
    host.process_callbacks = callbacks;
    if (!host.image_callbacks)
        return PROBLEM_BAD_CALL;
    info = basic->mqs_malloc_fp(sizeof *info);
    if (!info)
        return PROBLEM_NO_MEMORY;
    *info = (mqs_process_info){.host = host, .interfaces = interface};
    basic->mqs_put_process_info_fp(process, info);
    filled[place_of(process)] = process;
    filled_with[place_of(process)] = info;
    return PROBLEM_NONE;
}

void slot_end_process(mqs_process_info *info, enum interface interface)
{
    if (!info)
        return;
    /* A host that set up one interface may end it through the other. */
    info->interfaces = info->interfaces & interface ? info->interfaces & ~interface : 0;
    if (info->interfaces)
        return;
    mqs_process_info *expected = info;
    atomic_compare_exchange_strong(&filled_with[place_of(info->host.process)], &expected, NULL);
    model_release(info->model);
    info->host.basic->mqs_free_fp(info);
}
