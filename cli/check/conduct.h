/* What `mpiq check-plugin` learns about a plugin on one rank. Trials run in child processes, and
 * this lies in memory that they share with their parent, so that it survives a crash. */
#ifndef MPIQ_CLI_CHECK_CONDUCT_H
#define MPIQ_CLI_CHECK_CONDUCT_H

#include "debugger_shim/plugin/plugin.h"

#define FAULTS(X)                                                                                  \
    X(FAULT_MISSING_EXPORT, "missing-export")                                                      \
    X(FAULT_VERSION, "version")                                                                    \
    X(FAULT_NO_QUEUES, "no-queues")                                                                \
    X(FAULT_CRASH, "crash")                                                                        \
    X(FAULT_HANG, "hang")                                                                          \
    X(FAULT_OUTSIDE_ALLOCATION, "outside-allocation")                                              \
    X(FAULT_LEAK, "leak")                                                                          \
    X(FAULT_BAD_FREE, "bad-free")                                                                  \
    X(FAULT_OVERRUN, "overrun")                                                                    \
    X(FAULT_OUTPUT, "output")                                                                      \
    X(FAULT_UNSET_FIELD, "unset-field")                                                            \
    X(FAULT_UNTERMINATED, "unterminated")                                                          \
    X(FAULT_RANK, "rank-out-of-range")                                                             \
    X(FAULT_WORLD_RANK, "wrong-world-rank")                                                        \
    X(FAULT_VALUE, "bad-value")                                                                    \
    X(FAULT_MESSAGE, "bad-message")                                                                \
    X(FAULT_END_OF_LIST, "end-of-list")                                                            \
    X(FAULT_ENDLESS_LIST, "endless-list")                                                          \
    X(FAULT_IGNORED_FAILURE, "ignored-failure")                                                    \
    X(FAULT_LATE_FETCH, "late-fetch")

enum fault {
#define X(name, word) name,
    FAULTS(X)
#undef X
};

/* The callbacks that a trial can make fail. */
enum callback { CALLBACK_FETCH, CALLBACK_MALLOC, CALLBACK_LOOK_UP, CALLBACK_COUNT };

enum { FINDING_LIMIT = 64, FINDING_TEXT_SIZE = 400, VERSION_SIZE = 128 };

struct finding {
    enum fault fault;
    const char *format; /* findings with the same format and topic count as one */
    char topic[48];
    uint64_t count;
    char text[FINDING_TEXT_SIZE]; /* of the first */
};

/* One pass through everything that the plugin offers. */
struct pass {
    uint64_t calls[CALLBACK_COUNT];
    uint64_t fetched_bytes;
    uint64_t communicators;
    uint64_t operations;
    uint64_t refusals;      /* results other than mqs_ok and mqs_end_of_list */
    uint64_t hidden_queues; /* those of them that say a queue cannot be seen */
    uint64_t digest;        /* of the answers */
    uint64_t leaked_blocks;
    bool endless;
    bool hidden[3]; /* by mqs_op_class: some communicator had no information */
};

struct conduct {
    char version[VERSION_SIZE];
    struct pass plain; /* with nothing made to fail */
    bool finished;     /* the plain pass ran to its end */
    uint64_t failures_tried[CALLBACK_COUNT];

    struct error load_error;
    bool returned;        /* the latest trial ended by itself */
    const char *function; /* the plugin's function that is running, or that ran last */
    char situation[64];   /* such as " when fetch 7 fails" */

    size_t finding_count;
    struct finding findings[FINDING_LIMIT];
};

extern struct conduct *conduct;

void note_fault_about(enum fault fault, const char *topic, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define note_fault(fault, ...) note_fault_about(fault, "", __VA_ARGS__)

/* Memory that the plugin is to fill is set to this first. */
enum { POISON = 0xa5 };
bool is_poison(const void *memory, size_t size);

#endif
