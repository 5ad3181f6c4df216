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
    X(FAULT_IGNORED_FAILURE, "ignored-failure")

enum fault {
#define X(name, word) name,
    FAULTS(X)
#undef X
};

/* The callbacks that a trial can make fail. */
enum callback { CALLBACK_FETCH, CALLBACK_MALLOC, CALLBACK_LOOK_UP, CALLBACK_COUNT };

struct finding {
    enum fault fault;
    const char *format; /* findings with the same format and subject count as one */
    char subject[48];
    uint64_t count;
    char text[400]; /* of the first */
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
    char version[128];
    struct pass plain; /* with nothing made to fail */
    bool finished;     /* the plain pass ran to its end */
    uint64_t failures_tried[CALLBACK_COUNT];

    struct error load_error;
    bool returned;        /* the latest trial ended by itself */
    const char *function; /* the plugin's function that is running, or that ran last */
    char situation[64];   /* such as " when fetch 7 fails" */

    size_t finding_count;
    struct finding findings[64];
};

extern struct conduct *conduct;

void note_fault_about(enum fault fault, const char *subject, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define note_fault(fault, ...) note_fault_about(fault, "", __VA_ARGS__)

/* Memory that the plugin is to fill is set to this first. */
enum { POISON = 0xa5 };
bool is_poison(const void *memory, size_t size);

/* ---- watch.c: stands between the plugin and the host ---- */

/* Before plugin_load. */
void watch_callbacks(void);
/* Notices the library's own calls of malloc and its relatives. */
void watch_allocators(void *library);

/* Begins a pass in which the call with this number, counting from 1, fails; 0 for none. */
void watch_begin(struct pass *pass, enum callback failing, uint64_t number);
/* Notes what the pass has leaked. */
void watch_end(void);

/* ---- walk.c ---- */

enum walk_style {
    WALK_INSPECTING,  /* checks every answer */
    WALK_QUIET,       /* only counts and digests them */
    WALK_PAST_THE_END /* calls the iterators again after they have ended */
};

void walk_plugin(const struct plugin *plugin, const struct debuggee *debuggee, int world_size,
                 enum walk_style style, struct pass *pass);

/* ---- inspect.c ---- */

struct operation_context {
    mqs_op_class queue;
    const mqs_communicator *comm;
    const int *group; /* NULL if the plugin gave none */
    int world_size;   /* 0 if unknown, as everywhere here */
};

void inspect_communicator(const mqs_communicator *comm, int world_size);
void inspect_group(const mqs_communicator *comm, const int *group, int world_size);
void inspect_operation(const mqs_pending_operation *operation,
                       const struct operation_context *context);
void inspect_message(const char *message);

/* ---- trials.c ---- */

/* Fills `conduct`. Each pass may take `timeout` seconds, or any time if that is 0. */
bool run_trials(const char *path, const struct debuggee *debuggee, int world_size, double timeout,
                struct error *error);

#endif
