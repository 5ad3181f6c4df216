#include "cli/list_ranks.h"

struct arrivals {
    struct rank_listing listing;
    void *report; /* the folding one, or NULL if the records are kept */
    record_vector records;
    int lacking;
};

static void take_record(struct rank_record *record, void *context)
{
    struct arrivals *arrivals = context;
    record_keep(record, arrivals->listing.part);
    arrivals->lacking += arrivals->listing.lacks_part(record, arrivals->listing.part);
    if (arrivals->report) {
        arrivals->listing.folding->add(arrivals->report, record);
        record_destroy(record);
    } else {
        *vector_append(&arrivals->records) = record;
    }
}

int list_ranks(const struct invocation *invocation, struct rank_listing listing)
{
    struct report_options options = {wants_colour(), invocation->all};
    bool is_json = invocation->format == FORMAT_JSON, folds = listing.folding && !is_json;
    struct arrivals arrivals = {.listing = listing,
                                .report = folds ? listing.folding->create(&options) : NULL};
    struct collect_request request = request_for_parts(listing.part);
    request.deliver = take_record;
    request.context = &arrivals;
    struct collect_totals totals;
    struct error error;
    bool done = collect(&invocation->job, &request, &totals, &error);
    records_sort_by_rank(&arrivals.records);
    if (folds)
        listing.folding->finish(arrivals.report, done ? stdout : NULL);
    else if (done && is_json)
        report_json(stdout, &arrivals.records);
    else if (done)
        listing.report(stdout, &arrivals.records, &options);
    record_vector_deinit(&arrivals.records);
    totals.unread += arrivals.lacking;
    return done ? status_of_totals(&totals) : complain("%s", error.message);
}
