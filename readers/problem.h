/* Why something could not be read. The values are the plugin's mqs result codes. */
#ifndef MPIQ_READERS_PROBLEM_H
#define MPIQ_READERS_PROBLEM_H

#include "mqs_interface.h"

/* Hosts pass these texts to printf, so none may hold a percent sign. */
#define PROBLEMS(X)                                                                                \
    X(PROBLEM_NO_MEMORY, "the debugger has no memory left for the plugin")                         \
    X(PROBLEM_UNREADABLE, "part of the process's memory cannot be read")                           \
    X(PROBLEM_DAMAGED, "the MPI library's structures are damaged, or were being changed")          \
    X(PROBLEM_TOO_LARGE, "the process has more MPI objects than the plugin's limits allow")        \
    X(PROBLEM_NO_RUNTIME, "this process has no MPI library whose queues can be read; relaunch "    \
                          "the job under `mpiq run` to record them")                               \
    X(PROBLEM_UNKNOWN_BUILD, "the layout of this MPI build is unknown")                            \
    X(PROBLEM_HIDDEN_QUEUES, "this MPI matches messages inside its network library")               \
    X(PROBLEM_UNINITIALIZED, "the process has not finished MPI_Init; look again when it has")      \
    X(PROBLEM_FINALIZED, "the process is past MPI_Finalize, so its queues no longer exist")        \
    X(PROBLEM_BAD_CALL, "the debugger called the plugin out of order, or with a bad argument")     \
    X(PROBLEM_NOT_FOUND, "no such object")                                                         \
    X(PROBLEM_NO_COMMUNICATOR, "the iterator is at no communicator")                               \
    X(PROBLEM_UNREAD_MESSAGES, "further messages lie unread in the network, and cannot be seen")

enum problem {
    PROBLEM_NONE = mqs_ok,
    PROBLEM_BEFORE_FIRST = mqs_first_user_code - 1,
#define X(name, text) name,
    PROBLEMS(X)
#undef X
};

/* Static text for any mqs result code. */
const char *problem_text(int code);

#endif
