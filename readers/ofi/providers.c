/* Tells from libfabric's public structures which provider is in use, and chooses its reader. */
#include "readers/ofi/reading.h"

#include <stdio.h>
#include <string.h>

/* struct fi_info and struct fi_fabric_attr */
enum {
    INFO_FABRIC = 104,
    INFO_SIZE = 112,
    FABRIC_NAME = 16,
    FABRIC_VERSION = 24,
    FABRIC_SIZE = 32
};

#define ADVICE "; relaunch the job under `mpiq run` to record its calls"
#define READ(name, reader)                                                                         \
    {                                                                                              \
        name, reader,                                                                              \
            "the layout of this build of libfabric's " name " provider is unknown" ADVICE          \
    }
#define HIDDEN(name, why)                                                                          \
    {                                                                                              \
        name, NULL, "libfabric's " name " provider " why ADVICE                                    \
    }
#define OWN_QUEUES(name) HIDDEN(name, "keeps its queues in a form that mpiq cannot read")
#define IN_HARDWARE(name) HIDDEN(name, "can match messages in hardware, where mpiq cannot see them")

/* A reason must be static text, so there is one for each provider that we know of. */
static const struct provider {
    const char *name;
    enum problem (*read)(struct ofi_reading *reading);
    const char *reason;
} providers[] = {
    READ("tcp", ofi_read_tcp),
    READ("shm", ofi_read_shm),
    READ("ofi_rxm", ofi_read_rxm),
    READ("sockets", ofi_read_sockets),
    IN_HARDWARE("cxi"),
    OWN_QUEUES("bgq"),
    OWN_QUEUES("efa"),
    OWN_QUEUES("gni"),
    OWN_QUEUES("lnx"),
    OWN_QUEUES("lpp"),
    OWN_QUEUES("mlx"),
    OWN_QUEUES("net"),
    OWN_QUEUES("ofi_mrail"),
    OWN_QUEUES("ofi_rxd"),
    OWN_QUEUES("opx"),
    OWN_QUEUES("psm"),
    OWN_QUEUES("psm2"),
    OWN_QUEUES("psm3"),
    OWN_QUEUES("sm2"),
    OWN_QUEUES("ucx"),
    OWN_QUEUES("usnic"),
    OWN_QUEUES("verbs"),
};

static const struct provider unknown_provider = {
    NULL, NULL, "libfabric uses a provider that mpiq does not know (`fi_info` lists them)" ADVICE};

/* In a stack such as "verbs;ofi_rxm" it is the last layer that matches messages. */
static const struct provider *provider_named(const char *stack)
{
    const char *separator = strrchr(stack, ';');
    for (size_t i = 0; i < sizeof providers / sizeof *providers; i++)
        if (strcmp(separator ? separator + 1 : stack, providers[i].name) == 0)
            return &providers[i];
    return &unknown_provider;
}

bool ofi_could_be_object(uint64_t word)
{
    return word >= 1 << 16 && word < UINT64_C(1) << 56 && word % 8 == 0;
}

bool ofi_is_object(struct target *target, mqs_taddr_t address, enum ofi_class class)
{
    if (!ofi_could_be_object(address))
        return false;
    struct view object = view_at(target, address, 24);
    return view_size(&object, 0) == class && ofi_could_be_object(view_pointer(&object, 16));
}

static enum problem identify(struct ofi_reading *reading, const struct provider **provider)
{
    struct target *target = reading->target;
    struct view info = view_at(target, reading->endpoint.info, INFO_SIZE);
    struct view fabric = view_at(target, view_pointer(&info, INFO_FABRIC), FABRIC_SIZE);
    char name[48];
    enum problem problem = info.error ? info.error : fabric.error;
    if (!problem)
        problem = target_string(target, view_pointer(&fabric, FABRIC_NAME), name, sizeof name);
    if (problem)
        return problem;
    *provider = provider_named(name);
    /* The providers that come with libfabric give its release as their major version. */
    reading->release = (int)(view_unsigned(&fabric, FABRIC_VERSION, 4) >> 16);
    const char *known = (*provider)->name;
    snprintf(reading->network->name, sizeof reading->network->name, "libfabric%s%.20s",
             known ? " " : "", known ? known : "");
    return PROBLEM_NONE;
}

void ofi_read(struct target *target, const struct ofi_endpoint *endpoint, struct network *network)
{
    struct ofi_reading reading = {.target = target, .network = network, .endpoint = *endpoint};
    const struct provider *provider = &unknown_provider;
    enum problem problem =
        target->pointer_size == 8 ? identify(&reading, &provider) : PROBLEM_UNKNOWN_BUILD;
    if (problem) {
        network_note_problem(network, problem, NULL);
        return;
    }
    problem = provider->read ? provider->read(&reading) : PROBLEM_HIDDEN_QUEUES;
    bool is_refusal = problem == PROBLEM_HIDDEN_QUEUES || problem == PROBLEM_UNKNOWN_BUILD;
    network_note_problem(network, problem, is_refusal ? provider->reason : NULL);
}
