/* What mpiq-sample-run hands to each rank. */
#ifndef MPIQ_SAMPLE_LAUNCH_H
#define MPIQ_SAMPLE_LAUNCH_H

#define RANK_VARIABLE "PMI_RANK"
#define SIZE_VARIABLE "PMI_SIZE"
#define JOB_VARIABLE "MPIQ_SAMPLE_JOB"
#define EAGER_LIMIT_VARIABLE "MPIQ_SAMPLE_EAGER_LIMIT"
#define PLUGIN_VARIABLE "MPIQ_SAMPLE_PLUGIN" /* the path that the rank names to debuggers */

/* Numbers of inherited sockets, separated by blanks: one to the launcher, on which MPI_Abort sends
 * its code as an int; the rank's own inbox; then the writing end of every rank's inbox. */
#define SOCKETS_VARIABLE "MPIQ_SAMPLE_SOCKETS"

enum { MAX_RANKS = 4096, DEFAULT_EAGER_LIMIT = 4096 };

#endif
