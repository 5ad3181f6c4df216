/* Calls every function of each interface on a fake process, as a debugger would, and frees all
 * that it is given. Both abort if the plugin breaks a promise that holds for any target. */
#ifndef MPIQ_TESTS_DRIVE_PLUGIN_H
#define MPIQ_TESTS_DRIVE_PLUGIN_H

#include "tests/unit/fake_host.h"

/* What the message-queue interface shows; the caller frees the text. It has one line for each
 * operation, such as
 *     MPI_COMM_WORLD receives: pending 1/1 tag 11 16 B
 * and one with a question mark for whatever could not be read. */
char *drive_queues(struct fake_process *process);

/* The number of objects that the handles interface shows. */
long drive_handles(struct fake_process *process);

/* Loads tests/fixtures/NAME.capture. */
void load_fixture(struct fake_process *process, const char *name);

/* Loads every capture in tests/fixtures into a new array, and gives their number. MPIQ_CAPTURES
 * narrows them down with a pattern, such as "libfabric-*". */
size_t load_all_fixtures(struct fake_process **processes);

#endif
