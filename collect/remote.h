/* Has a cluster's own launcher run `mpiq snapshot` on many hosts, and merges what comes back.
 * collect/node.h has each host's side. */
#ifndef MPIQ_COLLECT_REMOTE_H
#define MPIQ_COLLECT_REMOTE_H

#include "collect/collection.h"

/* Owns its words. */
typedef VECTOR_OF(char *) word_list;

void words_add(word_list *words, const char *word);

/* Hosts that one run of the launcher can reach. Only a heterogeneous job has more than one part. */
struct cluster_part {
    const char *nodeset; /* in the launcher's short form */
    char *names;         /* the same, one by one, between blanks; cut up in place */
    int het_group;       /* or -1 */
};

/* Some hosts of one part. */
struct host_group {
    const char *nodeset;
    size_t count;
    int het_group;
};

struct cluster {
    const char *description; /* "Slurm job 7", for messages */
    VECTOR_OF(struct cluster_part) parts;
    const char *slurm_job; /* NULL unless the launcher is srun */
    const uid_t *run_as;   /* the user as whom root runs the launcher, or NULL */

    /* Adds the launcher's words for running `remote` once on each of these hosts. */
    void (*command)(const struct cluster *cluster, const struct host_group *group,
                    const word_list *remote, word_list *words);
};

bool collect_remotely(struct collection *collection, const struct cluster *cluster,
                      struct error *error);

#endif
