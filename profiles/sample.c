/* mpiq's own code inside a job: the sample runtime, the recorder and their registry. */
#include "profiles/runtimes.h"

static const struct abi abi = {
    .symbol = "request_buffered_bytes", /* its global names are those of any runtime */
    .any_source = -1,
    .any_tag = -1,
    .proc_null = -2,
    .handle_size = 8,
    .world = {.value = 0x101},
    .null_request = {.value = 0x200},
};

const struct profile sample_profile = {
    .kind = MODULE_MPI,
    .abi = &abi,
    .libraries = NAMES("libmpiq_record_*", "libmpiq_sample*", "libmpiq_registry*"),
    .marking_symbols = NAMES("mpiq_registry"),
    .internal_prefixes = NAMES("mpiq_"),

    .launcher_processes = NAMES("mpiq-sample-run"),

    .recorder = RECORDER_NONE, /* the sample runtime keeps a registry itself */
    .launchers = NAMES("mpiq-sample-run"),
};
