#include "collect/mpi_identity.h"

#include "collect/sampler.h"

void mpi_identities_ask(struct mpi_identities *identities, struct host_process *const *processes,
                        size_t count)
{
    struct collect_request request = {.guard = identities->request.guard,
                                      .find_own_plugin = identities->request.find_own_plugin};
    struct job_choice choice = {.rank_timeout = identities->choice->rank_timeout};
    struct collection collection = {.choice = &choice, .request = &request};
    struct sampler sampler;
    sampler_init(&sampler, &collection);
    for (size_t i = 0; i < count; i++)
        *vector_append(&sampler.targets) = (struct rank_target){
            .pid = processes[i]->pid, .rank = processes[i]->details->identity.rank};
    for (size_t i = 0; i < count; i++) {
        if (mpi_identity_of(identities, processes[i]).size)
            continue;
        struct answer answer = sampler_ask(&sampler, TASK_WORLD, i);
        int64_t rank = number_or(answer.record->rank, -1), size = number_or(answer.record->size, 0);
        if (rank >= 0 && rank < size && size <= RANK_LIMIT)
            *hash_insert(&identities->known, NULL, {processes[i]->pid, processes[i]->started}) =
                (struct mpi_identity){(int)rank, (int)size};
        answer_deinit(&answer);
    }
    sampler_deinit(&sampler);
}

struct mpi_identity mpi_identity_of(const struct mpi_identities *identities,
                                    const struct host_process *process)
{
    const struct mpi_identity *known =
        hash_find(&identities->known, {process->pid, process->started});
    return known ? *known : (struct mpi_identity){0};
}

void mpi_identities_deinit(struct mpi_identities *identities)
{
    hash_deinit(&identities->known);
}
