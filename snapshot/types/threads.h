/* The part of a rank record that describes threads: their stacks, MPI calls and activity. */
#ifndef MPIQ_SNAPSHOT_TYPES_THREADS_H
#define MPIQ_SNAPSHOT_TYPES_THREADS_H

#include "snapshot/values.h"

struct frame_record {
    OBJECT_HEADER;
    const char *function, *location, *module;
    struct address address;
    bool inlined, tail_call, python;
    bool user; /* It is the user's own code. Only such a frame has the members below. */
    const char *source, *callee;
    struct number built;
};

enum call_argument {
    ARGUMENT_DESTINATION = 1 << 0,
    ARGUMENT_SEND_TAG = 1 << 1,
    ARGUMENT_SOURCE = 1 << 2,
    ARGUMENT_RECEIVE_TAG = 1 << 3,
    ARGUMENT_ROOT = 1 << 4,
    ARGUMENT_COUNT = 1 << 5,
    ARGUMENT_COMMUNICATOR = 1 << 6,
    ARGUMENT_REQUESTS = 1 << 7,
};

/* A call's arguments, from its caller's frame. One that the function lacks is absent, and one that
 * could not be recovered is unknown. Ranks count within the communicator. */
struct arguments_record {
    OBJECT_HEADER;
    struct number destination, send_tag, source, receive_tag, root, count;
    struct address communicator; /* a handle */
    bool on_world;               /* that handle is MPI_COMM_WORLD */
    address_list requests;       /* handles, without null ones */
    /* Bits of enum call_argument: these are what a variable holds now. */
    struct word_set may_have_changed;
};

/* A call that the thread's machine code has before or after its present one. */
struct nearby_call_record {
    OBJECT_HEADER;
    const char *name, *location;
    bool soon; /* within the present turn of every loop that the thread is in */
    struct number destination, send_tag, source, receive_tag; /* present if they are constants */
};
typedef LIST_OF(struct nearby_call_record) nearby_call_list;

/* The MPI call that a stack shows. */
struct stack_call_record {
    OBJECT_HEADER;
    const char *name, *location;
    struct number frame;
    struct arguments_record *arguments;
    nearby_call_list earlier_calls, later_calls;
    bool in_loop;
};

/* The objects that the MPI's frames point to. */
struct stack_references_record {
    OBJECT_HEADER;
    address_list in_registers, on_stack; /* requests */
    text_list communicators;             /* ids */
};

struct stack_range_record {
    OBJECT_HEADER;
    struct address low, high;
};

enum thread_role { THREAD_OF_APPLICATION = FIRST_WORD, THREAD_OF_RUNTIME };

/* What a thread does inside its MPI, in terms that are the same for every runtime. */
enum mpi_state {
    MPI_STATE_WAITING = 1 << 0,             /* it is in a loop in which the runtime waits */
    MPI_STATE_IN_WAIT_FUNCTION = 1 << 1,    /* it is in a function that has such a loop */
    MPI_STATE_MATCHING = 1 << 2,            /* queues and counters may disagree for the moment */
    MPI_STATE_MAKING_COMMUNICATOR = 1 << 3, /* members are agreeing on a new communicator's id */
};

enum activity_kind {
    ACTIVITY_COMPUTING = FIRST_WORD,
    ACTIVITY_SLEEPING,
    ACTIVITY_READING,
    ACTIVITY_WRITING,
    ACTIVITY_OPENING,
    ACTIVITY_WAITING_FOR_CHILD,
    ACTIVITY_WAITING_FOR_LOCK,
    ACTIVITY_WAITING_FOR_THREAD,
    ACTIVITY_WAITING_IN_OPENMP,
    ACTIVITY_WAITING, /* for anything else */
    ACTIVITY_STOPPED, /* only the diagnosis gives these two, to a whole rank */
    ACTIVITY_CRASHED,
};

/* What a thread does outside MPI. */
struct activity_record {
    OBJECT_HEADER;
    enum activity_kind kind;
    struct number cpu_percent;
    const char *file;
    struct number child;
    const char *program; /* the child's */
    struct address mutex;
    struct number thread; /* that holds the mutex, or is joined */
    bool untimed;         /* no timer, child, disk or standard input will end the wait */
    bool for_sibling;     /* only another thread that runs the program's code can end it */
};

struct crash_record {
    OBJECT_HEADER;
    const char *signal;
    struct number frame; /* that the signal interrupted */
};

struct exception_record {
    OBJECT_HEADER;
    const char *type, *message;
};

struct thread_record {
    OBJECT_HEADER;
    struct number id;
    enum thread_role role;
    bool joining, spinning, cut_short;
    bool idle;    /* outside MPI, it did not run between the samples, and no timer will wake it */
    bool polling; /* it does little else than make a call such as MPI_Test, or sleep between */
    /* Bits of enum mpi_state. In a record that was saved without them, the bits are worked out on
     * reading and the member stays absent, so that the record is written as it came. */
    struct word_set mpi_state;
    struct stack_call_record mpi_call, in_callback;
    struct stack_call_record next_poll; /* of a thread between two polls of a loop */
    struct activity_record activity;
    struct crash_record crash;
    struct exception_record exception;
    struct stack_references_record references; /* `holds` */
    LIST_OF(struct frame_record) frames;
    struct stack_range_record stack;
};

#endif
