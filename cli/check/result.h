/* What `mpiq check-plugin` has found on each rank, and its reports. */
#ifndef MPIQ_CLI_CHECK_RESULT_H
#define MPIQ_CLI_CHECK_RESULT_H

#include "cli/check/conduct.h"
#include "report/report.h"
#include "support/hash_table.h"

#include <limits.h>

/* It passes from the worker to mpiq, so it holds no pointers. Its texts are all terminated. */
struct check_result {
    char plugin[PATH_MAX];
    char version[VERSION_SIZE + 1];
    size_t finding_count;
    struct reported_finding {
        enum fault fault;
        uint64_t count;
        char text[FINDING_TEXT_SIZE + 1];
    } findings[FINDING_LIMIT];

    bool has_usage; /* the plain pass ran to its end */
    struct pass usage;
    uint64_t failures_tried;
};

struct checked_job {
    record_vector records; /* they only name the ranks, and tell of their troubles */
    /* A rank that could not be checked has no result. */
    HASH_TABLE_OF(const struct rank_record *, struct check_result *) results;
};

/* Fills a zeroed result from `conduct`. */
void check_result_fill(struct check_result *result, const char *plugin);

bool checked_job_has_passed(const struct checked_job *job);
void checked_job_print_text(const struct checked_job *job, const struct report_options *options);
void checked_job_print_json(const struct checked_job *job);
void checked_job_deinit(struct checked_job *job);

#endif
