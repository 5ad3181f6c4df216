/* Passes a record to the process from which this one was forked, in a tenth of the time that JSON
 * takes. The form follows the C types, so it is never saved or sent to another host. */
#ifndef MPIQ_SNAPSHOT_RECORD_TRANSFER_H
#define MPIQ_SNAPSHOT_RECORD_TRANSFER_H

#include "snapshot/record.h"
#include "support/error.h"

/* Moves exactly `size` bytes to or from the other process, or gives false. */
struct record_channel {
    bool (*move)(void *bytes, size_t size, void *context);
    void *context;
};

/* For a record that was not read from JSON. */
bool record_send(const struct rank_record *record, struct record_channel channel);

/* NULL with ERROR_CUT_OFF if the channel fails. With another code, the record is past a limit of
 * snapshot/record_json.h. In both cases the channel is of no further use. */
struct rank_record *record_receive(struct record_channel channel, struct error *error);

#endif
