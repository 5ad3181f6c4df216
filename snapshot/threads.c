#include "snapshot/threads.h"

#include "debugger_shim/places.h"
#include "snapshot/record.h"
#include "support/text.h"

json_t *threads_to_json(struct process *process, const struct stacks *stacks, const json_t *record)
{
    (void)process, (void)record;
    json_t *threads = json_array();
    for (size_t i = 0; i < stacks->threads.count; i++) {
        const struct stack *stack = &stacks->threads.items[i];
        json_t *frames = json_array();
        for (size_t k = 0; k < stack->frames.count; k++) {
            const struct frame *frame = &stack->frames.items[k];
            const struct source_frame *source =
                place_at(frame->module, frame_address(frame))->frames.items;
            json_array_append_new(frames, json_pack("{ss? ss? so}", "function", source->function,
                                                    "location", source->location, "address",
                                                    address_json(frame->pc)));
        }
        json_array_append_new(threads, json_pack("{si ss so}", "id", stack->thread, "role",
                                                 "application", "frames", frames));
    }
    return threads;
}
