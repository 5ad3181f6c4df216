#include "cli/command.h"
#include "collect/local_jobs.h"
#include "support/text.h"

#include <stdlib.h>

static json_t *job_json(const struct local_job *job)
{
    char host[NAME_SIZE], *ranks = local_job_ranks(job);
    char *program = host_process_program(job->example);
    host_name(host, &job->slurm);
    json_t *pids = json_array();
    for (size_t i = 0; i < job->ranks.count; i++)
        json_array_append_new(pids, json_integer(job->ranks.items[i].process->pid));
    json_t *object =
        json_pack("{so so? so so so? ss so}", "job", text_json(job->id), "launcher",
                  job->launcher ? json_integer(job->launcher) : NULL, "program", text_json(program),
                  "host", text_json(host), "size", job->size ? json_integer(job->size) : NULL,
                  "ranks", ranks, "pids", pids);
    free(program);
    free(ranks);
    return object;
}

static int run(const struct invocation *invocation)
{
    struct local_jobs jobs;
    local_jobs_init(&jobs, &(struct job_filter){0});
    if (invocation->format == FORMAT_JSON) {
        json_t *list = json_array();
        for (size_t i = 0; i < jobs.all.count; i++)
            json_array_append_new(list, job_json(&jobs.all.items[i]));
        print_json(json_pack("{ss si so}", "type", "jobs", "format", 1, "jobs", list));
    } else if (jobs.all.count) {
        local_jobs_print(stdout, &jobs);
    } else {
        puts("You have no MPI job on this host.");
    }
    local_jobs_deinit(&jobs);
    return STATUS_DONE;
}

const struct command jobs_command = {
    .name = "jobs",
    .summary = "List your MPI jobs on this host",
    .takes = TAKES_FORMAT,
    .run = run,
};
