/* What the plugin keeps in the host's info slots, which both interfaces share. */
#ifndef MPIQ_READERS_SLOT_H
#define MPIQ_READERS_SLOT_H

#include "readers/model.h"
#include "readers/target.h"

#define PLUGIN_VERSION_TEXT "mpiq " PACKAGE_VERSION " (Open MPI 4.1 and 5.0, mpiq registry)"

enum interface { INTERFACE_QUEUES = 1, INTERFACE_HANDLES = 2 };

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the tag is given by the interface */
struct _mqs_process_info {
    struct host host;
    int interfaces; /* those that have set it up and not yet ended it */

    /* The message-queue iterators. */
    struct model *model;
    size_t comm;
    const operation_list *queue;
    size_t operation;
    bool in_send_queue;
};

void slot_set_basic_callbacks(const mqs_basic_callbacks *callbacks);

/* An image's info is only its table of callbacks, so there is nothing to free. */
enum problem slot_set_up_image(mqs_image *image, const mqs_image_callbacks *callbacks);

/* The parts of a host that an image has. */
struct host slot_image_host(mqs_image *image);

enum problem slot_set_up_process(mqs_process *process, const mqs_process_callbacks *callbacks,
                                 enum interface interface);
void slot_end_process(mqs_process_info *info, enum interface interface);

/* NULL if the host has set nothing up. */
mqs_process_info *slot_process_info(mqs_process *process);

#endif
