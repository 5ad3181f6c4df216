/* An operation of the model, in the form of the message-queue interface. */
#ifndef MPIQ_MQS_OPERATION_H
#define MPIQ_MQS_OPERATION_H

#include "mpihandles_interface.h"

#include <stdbool.h>

mqs_pending_operation to_pending_operation(const struct mpidbg_operation_t *source, bool is_send);

#endif
