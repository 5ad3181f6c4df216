/* One host's side of collect/remote.h.
 *
 * The host writes its rank records and then {"type":"node","format":1,"host":NAME}, with an `error`
 * if it could not do its part. A host without that last line is lost. The records go in packs if
 * the mpiq that asks has the same fingerprint for those, and otherwise as in a snapshot. */
#ifndef MPIQ_COLLECT_NODE_H
#define MPIQ_COLLECT_NODE_H

#include "collect/collect.h"
#include "snapshot/file/file.h"

/* The option --node-request that stands for a request. The caller frees it. */
char *node_request_option(const struct collect_request *request);

/* Reads this host's ranks, and writes the whole answer. `asked` is that option's value, which sets
 * the parts and the samples of `request`. */
void node_answer(const struct job_choice *job, struct collect_request request, const char *asked,
                 struct snapshot_writer *writer);

#endif
