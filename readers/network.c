#include "readers/network.h"

#include "readers/model.h"

struct network_operation network_blank_operation(void)
{
    return (struct network_operation){
        .mask = UINT64_MAX,
        .bytes = MPIDBG_UNKNOWN,
        .endpoint = MPIDBG_UNKNOWN,
        .immediate = MPIDBG_UNKNOWN,
        .state = MPIDBG_STATE_PENDING,
    };
}

bool network_add(struct target *target, struct network *network, network_operation_list *list,
                 const struct network_operation *operation)
{
    if (list->count >= MODEL_MAX_OBJECTS) {
        network_note_problem(network, PROBLEM_TOO_LARGE, NULL);
        return false;
    }
    struct network_operation *added = list_append(&target->scratch, list);
    if (!added) {
        network_note_problem(network, PROBLEM_NO_MEMORY, NULL);
        return false;
    }
    *added = *operation;
    return true;
}

void network_note_problem(struct network *network, enum problem problem, const char *reason)
{
    if (problem && !network->problem) {
        network->problem = problem;
        network->reason = reason;
    }
}

void network_digest(struct network *network, uint64_t value)
{
    uint64_t mixed = (network->progress ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    network->progress = mixed ^ (mixed >> 32);
}

int network_process_flags(const struct network *network)
{
    int flags = 0;
    if (network->progress_is_partial || network->problem)
        flags |= MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL;
    if (network->inbound == NETWORK_INBOUND_PENDING)
        flags |= MPIDBG_PROCESS_INFO_INBOUND_PENDING;
    else if (network->inbound == NETWORK_INBOUND_DRAINED && !network->problem)
        flags |= MPIDBG_PROCESS_INFO_INBOUND_DRAINED;
    return flags;
}
