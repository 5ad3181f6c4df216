/* mpiq's own code inside a job: the sample runtime, the recorder and their registry. */
#include "profiles/runtimes.h"

const struct profile sample_profile = {
    .kind = MODULE_MPI,
    .libraries = NAMES("libmpiq_record_*", "libmpiq_sample*", "libmpiq_registry*"),
    .marking_symbols = NAMES("mpiq_registry"),
    .internal_prefixes = NAMES("mpiq_"),

    .launcher_processes = NAMES("mpiq-sample-run"),

    .recorder = RECORDER_NONE, /* the sample runtime keeps a registry itself */
    .launchers = NAMES("mpiq-sample-run"),
};
