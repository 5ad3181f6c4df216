/* Judges single answers. */
#ifndef MPIQ_CLI_CHECK_INSPECT_H
#define MPIQ_CLI_CHECK_INSPECT_H

#include "cli/check/conduct.h"

struct operation_context {
    mqs_op_class queue;
    const mqs_communicator *comm;
    const int *group; /* NULL if the plugin gave none */
    int world_size;   /* 0 if unknown, as everywhere here */
};

void inspect_communicator(const mqs_communicator *comm, int world_size);
void inspect_group(const mqs_communicator *comm, const int *group, int world_size);
void inspect_operation(const mqs_pending_operation *operation,
                       const struct operation_context *context);
void inspect_message(const char *message);

#endif
