/* Samples live ranks twice, with one pause for them all, and finds out what each did in between.
 * That becomes their records' `samples`, and their threads' `idle` and `polling`. */
#ifndef MPIQ_COLLECT_TWO_SAMPLES_H
#define MPIQ_COLLECT_TWO_SAMPLES_H

#include "collect/sampler.h"

struct pause;

/* Takes the first sample of each of the sampler's targets, and lets them run for --interval. */
struct pause *sample_and_pause(struct sampler *sampler);

/* Takes a target's second sample, which completes its record. */
void sample_after_pause(struct pause *pause, size_t index);

/* Accepts NULL. */
void pause_destroy(struct pause *pause);

#endif
