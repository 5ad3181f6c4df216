/* The sentences that the text, DOT and HTML reports share. The caller frees and escapes them. */
#ifndef MPIQ_REPORT_WHY_WORDS_H
#define MPIQ_REPORT_WHY_WORDS_H

#include "report/why.h"
#include "report/why_findings.h"

/* "DEADLOCK" */
const char *why_verdict_word(const struct diagnosis *diagnosis);
/* "job 4711 (./halo, 64 ranks, Open MPI 4.1.4)" */
char *why_job_words(const struct diagnosis *diagnosis);
/* What the verdict means for this job, as a sentence. */
char *why_summary(const struct diagnosis *diagnosis);
/* "0 -> 1 -> 0"; a long one is cut in the middle unless `whole`. */
char *why_cycle_words(const struct rank_set *cycle, bool whole);
/* The finding's evidence, and how many more cases there are. */
char *why_finding_words(const struct finding *finding);
/* The exact command, if this finding is mended by a relaunch; otherwise NULL. Not to be freed. */
const char *why_relaunch(const struct diagnosis *diagnosis, const struct finding *finding);

/* Whether these are the ranks to look at first: those that cause the hang, or are waited for. */
bool why_group_stands_out(const struct rank_group *group);

/* Puts the first `count` groups in the order of their first ranks. Edges do not follow them. */
void why_sort_by_rank(struct folding *folding, size_t count);

/* The groups and edges that a picture shows. */
void why_picture(const struct diagnosis *diagnosis, struct folding *folding);

/* Whether the report is of a deadlock, proved or probable. */
bool why_shows_deadlock(const struct diagnosis *diagnosis);

/* A finding's `assumption`, with its ranks. The caller frees it. */
char *why_assumption_words(const struct finding *finding);

#endif
