#include "support/work_steps.h"

#include "support/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* A faulty plugin may have written over it, so the parent trusts none of it. */
struct account {
    unsigned current;
    double since, spent[STEP_COUNT];
    char file[256], slowest_file[256];
    double slowest; /* the longest stretch in which one file was read */
};

static struct account *account;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void work_steps_share(void)
{
    if (!account) {
        void *page =
            mmap(NULL, sizeof *account, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        account = allocated(page == MAP_FAILED ? NULL : page);
    }
    *account = (struct account){.current = STEP_QUERYING, .since = now()};
}

static enum work_step switch_to(enum work_step step)
{
    enum work_step ended = account->current % STEP_COUNT;
    double time = now(), stretch = time - account->since;
    account->spent[ended] += stretch;
    if (ended == STEP_DEBUG_INFO && stretch > account->slowest) {
        account->slowest = stretch;
        memcpy(account->slowest_file, account->file, sizeof account->file);
    }
    account->since = time;
    account->current = step;
    return ended;
}

enum work_step work_step_begin(enum work_step step, const char *file)
{
    if (!account)
        return step;
    enum work_step outer = switch_to(step);
    if (file)
        snprintf(account->file, sizeof account->file, "%s", file);
    return outer;
}

void work_step_end(enum work_step outer)
{
    if (account)
        switch_to(outer);
}

char *work_steps_explain(void)
{
    static const char *const causes[] = {
        [STEP_QUERYING] = "the time went to the plugin, which loops or has very long queues",
        [STEP_OPENING] = "the time went to opening it, so it or its file system does not answer",
        [STEP_STOPPING] = "it did not stop, as when it waits for a file system or a device",
        [STEP_UNWINDING] = "the time went to unwinding the stacks of its threads",
        [STEP_DEBUG_INFO] = "the time went to reading the symbols and debug information of ",
        [STEP_SOURCES] = "the file system of its source files does not answer",
    };
    int longest = STEP_QUERYING;
    switch_to(STEP_QUERYING);
    for (int step = 0; step < STEP_COUNT; step++)
        longest = account->spent[step] > account->spent[longest] ? step : longest;
    return xasprintf("%s%.*s", causes[longest], (int)sizeof account->file - 1,
                     longest == STEP_DEBUG_INFO ? account->slowest_file : "");
}
