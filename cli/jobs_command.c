#include "cli/command.h"
#include "collect/local_jobs.h"
#include "collect/mpi_identity.h"

#include <stdlib.h>
#include <unistd.h>

/* 0 stands for none. */
static void write_number_or_null(struct json_writer *writer, const char *key, int number)
{
    if (number)
        json_write_integer(writer, key, number);
    else
        json_write_null(writer, key);
}

static void write_job(struct json_writer *writer, const struct local_job *job)
{
    char host[NAME_SIZE], *ranks = local_job_ranks(job);
    char *program = host_process_program(job->example);
    host_name(host, &job->slurm);
    json_begin_object(writer, NULL);
    json_write_text(writer, "job", job->id);
    write_number_or_null(writer, "launcher", job->launcher);
    json_write_text(writer, "program", program);
    json_write_text(writer, "host", host);
    char *user = user_name(job->example->user);
    json_write_text(writer, "user", user);
    free(user);
    write_number_or_null(writer, "size", job->size);
    json_write_text(writer, "ranks", ranks);
    json_begin_array(writer, "pids");
    FOR_EACH_ITEM (rank, job->ranks)
        json_write_integer(writer, NULL, rank->process->pid);
    json_end_array(writer);
    json_end_object(writer);
    free(program);
    free(ranks);
}

static int run(const struct invocation *invocation)
{
    struct user_choice users = invocation->job.users;
    if (invocation->all && users.kind == USERS_OWN)
        users.kind = USERS_ALL;
    struct local_jobs jobs;
    struct mpi_identities identities = {.choice = &invocation->job,
                                        .request = request_for_parts(0)};
    local_jobs_init(&jobs, &(struct job_filter){.users = users, .identities = &identities});
    mpi_identities_deinit(&identities);
    if (invocation->format == FORMAT_JSON) {
        struct json_writer *writer = begin_json_document("jobs");
        json_begin_array(writer, "jobs");
        FOR_EACH_ITEM (job, jobs.all)
            write_job(writer, job);
        json_end_array(writer);
        end_json_document(writer);
    } else if (jobs.all.count) {
        local_jobs_print(stdout, &jobs);
    } else {
        puts(users.kind == USERS_OWN ? "You have no MPI job on this host."
                                     : "No such MPI job is to be seen on this host.");
    }
    if (users.kind != USERS_OWN && geteuid() != 0 &&
        !(users.kind == USERS_ONE && users.user == geteuid()))
        complain("only root can see other users' jobs. Run mpiq with sudo");
    local_jobs_deinit(&jobs);
    return STATUS_DONE;
}

const struct command jobs_command = {
    .name = "jobs",
    .summary = "List your MPI jobs on this host; with --all, every user's",
    .takes = TAKES_FORMAT | TAKES_USER,
    .run = run,
};
