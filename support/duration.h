/* Lengths of time as people and batch systems write them. */
#ifndef MPIQ_SUPPORT_DURATION_H
#define MPIQ_SUPPORT_DURATION_H

#include <stdbool.h>

/* Takes seconds ("0.5"), numbers with units from the largest down ("90s", "1h 30min"), and Slurm's
 * forms with colons ("MM:SS", "HH:MM:SS", "D-HH:MM:SS"). Refuses three years or more. */
bool duration_parse(const char *text, double *seconds);

#endif
