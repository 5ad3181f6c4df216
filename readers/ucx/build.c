/* Tells which build of UCX a process runs. No layout is used, whatever its source, until the
 * worker's context, request pool, matcher and transports have confirmed it. */
#include "readers/ucx/reading.h"

#include <string.h>

static const struct layout_need needs[] = {
#define PART(part)
#define END(part)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a member designator */
#define SLOT(part, member) offsetof(struct ucx_layout, part.member)
#define SIZE(part, type) {#type, NULL, SLOT(part, size), true},
#define FIELD(part, member, type, path) {#type, #path, SLOT(part, member), true},
#define OPTIONAL FIELD
#define CONSTANT(part, member, name)
#include "readers/ucx/needs.def"
};

/* Above, every need is optional, so that one that is not met does not end the questions. */
static const bool is_optional[] = {
#undef SIZE
#undef FIELD
#undef OPTIONAL
#define SIZE(part, type) false,
#define FIELD(part, member, type, path) false,
#define OPTIONAL(part, member, type, path) true,
#include "readers/ucx/needs.def"
};

enum { NEED_COUNT = sizeof needs / sizeof *needs, LARGEST_OFFSET = 1 << 16 };

/* The worker begins with locks, whose size depends on the processor; its context follows them. */
enum { LONGEST_PREAMBLE = 256 };

static bool fits_pool(struct ucx *ucx)
{
    const struct ucx_layout *layout = &ucx->layout;
    mqs_taddr_t address = view_pointer(&ucx->worker, layout->worker.request_pool + UCX_WORD);
    ucx->pool = view_at(ucx->target, address, layout->pool.size);
    char name[16];
    return view_size(&ucx->pool, layout->pool.element_size) ==
               (uint64_t)UCX_WORD + layout->request.size + ucx->use.request_size &&
           !target_string(ucx->target, view_pointer(&ucx->pool, layout->pool.name), name,
                          sizeof name) &&
           strcmp(name, "ucp_requests") == 0;
}

static bool fits(struct ucx *ucx, mqs_taddr_t worker)
{
    const struct ucx_layout *layout = &ucx->layout;
    ucx->worker = view_at(ucx->target, worker, layout->worker.next_message_id + UCX_WORD);
    ucx->matcher = view_at(ucx->target, worker + layout->worker.matcher, layout->matcher.size);
    return view_pointer(&ucx->worker, layout->worker.context) == ucx->context && fits_pool(ucx) &&
           ucx_fits_matcher(ucx) && ucx_list_interfaces(ucx);
}

static int *slot_of(struct ucx_layout *layout, const struct layout_need *need)
{
    return (int *)((char *)layout + need->slot);
}

/* Takes whatever the debugger knows, over what the layout has. Gives false for an absurd value. */
static bool overlay(struct ucx_layout *layout, struct ucx_layout described)
{
    for (size_t i = 0; i < NEED_COUNT; i++) {
        int value = *slot_of(&described, &needs[i]);
        if (value > LARGEST_OFFSET)
            return false;
        if (value != LAYOUT_ABSENT)
            *slot_of(layout, &needs[i]) = value;
    }
    return true;
}

/* Debuggers need not follow a path with dots, and none tells the value of an enumerator. A table
 * supplies those if it is of the same release, which moves these two members nearly every time. */
static bool is_same_release(const struct ucx_layout *table, const struct ucx_layout *described)
{
    return described->request.size == table->request.size &&
           described->context.resources == table->context.resources;
}

static bool is_complete(struct ucx_layout described)
{
    for (size_t i = 0; i < NEED_COUNT; i++)
        if (*slot_of(&described, &needs[i]) == LAYOUT_ABSENT && !is_optional[i])
            return false;
    return described.receive.iterator != LAYOUT_ABSENT || described.receive.length != LAYOUT_ABSENT;
}

static bool fits_debug_information(struct ucx *ucx, mqs_taddr_t worker)
{
    const struct host *host = ucx->target->host;
    struct ucx_layout described = {.protocol.rendezvous_send = LAYOUT_ABSENT};
    if (!host->image_callbacks->mqs_find_type_fp(host->image, (char *)needs[0].type, mqs_lang_c))
        return false;
    layout_from_debugger(host, needs, NEED_COUNT, &described);
    for (size_t i = ucx_table_count; i-- > 0;) {
        ucx->layout = ucx_tables[i];
        if (is_same_release(&ucx_tables[i], &described) && overlay(&ucx->layout, described) &&
            fits(ucx, worker))
            return true;
    }
    ucx->layout = described;
    return is_complete(described) && overlay(&ucx->layout, described) && fits(ucx, worker);
}

static bool fits_table(struct ucx *ucx, mqs_taddr_t worker)
{
    struct view preamble = view_at(ucx->target, worker, LONGEST_PREAMBLE);
    int context = 0;
    while (!preamble.error && view_pointer(&preamble, context) != ucx->context)
        context += UCX_WORD;
    for (size_t i = ucx_table_count; !preamble.error && i-- > 0;) {
        struct ucx_layout *layout = &ucx->layout;
        *layout = ucx_tables[i];
        int shift = context - layout->worker.context;
        layout->worker.context += shift;
        layout->worker.request_pool += shift;
        layout->worker.interfaces += shift;
        layout->worker.interface_count += shift;
        layout->worker.matcher += shift;
        layout->worker.next_message_id += shift;
        if (fits(ucx, worker))
            return true;
    }
    return false;
}

bool ucx_find_layout(struct ucx *ucx, mqs_taddr_t worker)
{
    return fits_debug_information(ucx, worker) || fits_table(ucx, worker);
}
