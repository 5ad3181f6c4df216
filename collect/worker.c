#include "collect/worker.h"

#include "snapshot/record_transfer.h"
#include "support/freed_memory.h"
#include "support/memory.h"
#include "support/work_steps.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEMORY_LIMIT_GIB = 4 };

/* On the channel, this is followed by the answer's record, and then by its result. */
struct answer_header {
    size_t result_size; /* 0 if it has none */
};

void answer_deinit(struct answer *answer)
{
    record_destroy(answer->record);
    free(answer->result);
}

/* Mapped files do not count against RLIMIT_DATA. A sanitizer's shadow memory would. */
static void limit_memory(void)
{
    extern void __asan_init(void) __attribute__((weak)); /* NOLINT: the sanitizer's own name */
    const rlim_t cap = (rlim_t)MEMORY_LIMIT_GIB << 30;
    struct rlimit limit;
    if (!__asan_init && getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur > cap)
        setrlimit(RLIMIT_DATA, &(struct rlimit){cap, cap});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

/* In a process group of its own, Ctrl-Z cannot suspend the child while it holds a rank. */
static void isolate(pid_t parent)
{
    child_detach(parent, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    limit_memory();
    freed_memory_keep();
}

static bool send_all(int channel, const void *bytes, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        ssize_t count = send(channel, (const char *)bytes + sent, size - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        sent += count < 0 ? 0 : count;
    }
    return true;
}

static bool send_piece(void *bytes, size_t size, void *channel)
{
    return send_all(*(int *)channel, bytes, size);
}

static bool send_answer(const struct worker *worker, int channel, const struct answer *answer)
{
    struct answer_header header = {.result_size = answer->result ? worker->result_size : 0};
    return send_all(channel, &header, sizeof header) &&
           record_send(answer->record, (struct record_channel){send_piece, &channel}) &&
           send_all(channel, answer->result, header.result_size);
}

static _Noreturn void serve(const struct worker *worker, int channel)
{
    struct task task;
    uid_t user = geteuid();
    while (recv(channel, &task, sizeof task, MSG_WAITALL) == sizeof task) {
        struct answer answer = worker->perform(task, worker->context);
        if (!send_answer(worker, channel, &answer))
            _exit(1);
        answer_deinit(&answer);
    }
    worker->finish(worker->context);
    /* After a change of user, a sanitizer's leak check could not inspect this process. */
    if (geteuid() != user)
        _exit(0);
    exit(0);
}

static bool start(struct worker *worker, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot make a socket pair: %s", strerror(errno));
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        close(ends[0]);
        isolate(parent);
        serve(worker, ends[1]);
    }
    close(ends[1]);
    if (child < 0) {
        fail(error, "cannot start a process: %s", strerror(errno));
        close(ends[0]);
        return false;
    }
    worker->child = child;
    worker->channel = ends[0];
    return true;
}

enum reception { RECEIVED, CLOSED, TIMED_OUT };

static enum reception receive(const struct worker *worker, void *bytes, size_t size,
                              double deadline)
{
    for (size_t got = 0; got < size;) {
        struct pollfd watched = {worker->channel, POLLIN, 0};
        if (poll(&watched, 1, 100) <= 0) {
            if (worker->while_waiting)
                worker->while_waiting(worker->waiting_context);
            if (monotonic_seconds() > deadline)
                return TIMED_OUT;
            continue;
        }
        ssize_t count = read(worker->channel, (char *)bytes + got, size - got);
        if (count <= 0)
            return CLOSED;
        got += count;
    }
    return RECEIVED;
}

static int end_child(struct worker *worker)
{
    int status = child_kill(worker->child);
    close(worker->channel);
    worker->child = 0;
    return status;
}

/* Ends the child. Always false. */
static bool explain_loss(struct worker *worker, enum reception reception, struct error *error)
{
    int status = end_child(worker);
    char *cause = work_steps_explain();
    if (reception == TIMED_OUT)
        fail(error, "timed out after %g s: %s. --rank-timeout allows longer", worker->timeout,
             cause);
    else if (WIFSIGNALED(status))
        fail(error, "the plugin, or mpiq's code around it, crashed (%s). The job is unharmed",
             strsignal(WTERMSIG(status)));
    else
        fail(error,
             "the plugin's process ended with status %d, as it does past %d GiB of memory. "
             "The job is unharmed",
             WEXITSTATUS(status), MEMORY_LIMIT_GIB);
    free(cause);
    return false;
}

struct receiver {
    const struct worker *worker;
    double deadline;
    enum reception reception; /* of the latest piece */
};

static bool receive_piece(void *bytes, size_t size, void *context)
{
    struct receiver *receiver = context;
    receiver->reception = receive(receiver->worker, bytes, size, receiver->deadline);
    return receiver->reception == RECEIVED;
}

static bool receive_answer(struct worker *worker, struct answer_header header, double deadline,
                           struct answer *answer, struct error *error)
{
    struct receiver receiver = {worker, deadline, RECEIVED};
    *answer = (struct answer){
        .record = record_receive((struct record_channel){receive_piece, &receiver}, error),
        .result = header.result_size ? xcalloc(1, worker->result_size) : NULL};
    if (answer->record &&
        (!answer->result || receive_piece(answer->result, worker->result_size, &receiver)))
        return true;
    bool is_past_limit = !answer->record && error->code != ERROR_CUT_OFF;
    answer_deinit(answer);
    if (!is_past_limit)
        return explain_loss(worker, receiver.reception, error);
    end_child(worker);
    return false;
}

bool worker_ask(struct worker *worker, struct task task, struct answer *answer, struct error *error)
{
    if (worker->in_process) {
        *answer = worker->perform(task, worker->context);
        return true;
    }
    work_steps_share();
    if (!worker->child && !start(worker, error))
        return false;
    double deadline = monotonic_seconds() + (worker->timeout > 0 ? worker->timeout : 1e9);
    struct answer_header header;
    send_all(worker->channel, &task, sizeof task);
    enum reception reception = receive(worker, &header, sizeof header, deadline);
    if (reception != RECEIVED)
        return explain_loss(worker, reception, error);
    return receive_answer(worker, header, deadline + 5, answer, error);
}

void worker_stop(struct worker *worker)
{
    if (worker->in_process)
        worker->finish(worker->context);
    if (!worker->child)
        return;
    /* It closes its end by exiting, which a sanitizer's leak check makes slow. */
    char byte;
    shutdown(worker->channel, SHUT_WR);
    receive(worker, &byte, 1, monotonic_seconds() + 10);
    end_child(worker);
}
