/* Tells which MPI a command uses from the files that it names. Nothing is run to find out. */
#ifndef MPIQ_CLI_RUN_DETECT_MPI_H
#define MPIQ_CLI_RUN_DETECT_MPI_H

#include "profiles/profile.h"

/* Each recorder is that of the first file that tells, or RECORDER_UNDECIDED. */
struct detected_mpi {
    enum recorder program;  /* by the libraries that programs need; RECORDER_ANY if they differ */
    enum recorder launcher; /* by a launcher's name */
    bool address_sanitizer;
};

struct detected_mpi detect_mpi_in_word(const char *word);
struct detected_mpi detect_mpi_in_command(char *const *words);

#endif
