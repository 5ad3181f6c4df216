/* A small message-queue plugin with one fault, which the variable FAULT chooses; sound without.
 * It reports one communicator of two ranks, and one receive whose tag it reads from the target's
 * `swap.step`. With -DINCOMPLETE it lacks an export. */
#include "mqs_interface.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the interface's own tag. */
struct _mqs_process_info {
    const mqs_process_callbacks *callbacks;
    int comm;
    int queue;
    int operation;
};

static const mqs_basic_callbacks *host;
static const mqs_image_callbacks *images;
static void *volatile kept;

static bool has(const char *fault)
{
    const char *chosen = getenv("FAULT");
    return chosen && strcmp(chosen, fault) == 0;
}

static int find_swap(mqs_image *image, mqs_taddr_t *address)
{
    int code = images->mqs_find_symbol_fp(image, "swap", address);
    if (code != mqs_ok && has("needs-symbols"))
        raise(SIGSEGV);
    return code;
}

void mqs_setup_basic_callbacks(const mqs_basic_callbacks *callbacks)
{
    host = callbacks;
}

#ifndef INCOMPLETE
char *mqs_version_string(void)
{
    return "faulty \033[31m1.0";
}
#endif

int mqs_version_compatibility(void)
{
    return has("old") ? 1 : MQS_INTERFACE_COMPATIBILITY;
}

int mqs_dll_taddr_width(void)
{
    return sizeof(mqs_taddr_t);
}

char *mqs_dll_error_string(int code)
{
    (void)code;
    return has("no-error-text") ? NULL : "it went wrong";
}

int mqs_setup_image(mqs_image *image, const mqs_image_callbacks *callbacks)
{
    (void)image;
    images = callbacks;
    if (has("malloc")) {
        kept = malloc(1);
        free(kept);
    }
    if (has("prints")) {
        puts("hello");
        fflush(stdout);
    }
    return mqs_ok;
}

int mqs_image_has_queues(mqs_image *image, char **message)
{
    *message = has("format") ? "no %s in %s%n\n" : NULL;
    int code = find_swap(image, NULL);
    return has("format") ? mqs_first_user_code : code;
}

int mqs_destroy_image_info(mqs_image_info *info)
{
    (void)info;
    return mqs_ok;
}

int mqs_setup_process(mqs_process *process, const mqs_process_callbacks *callbacks)
{
    mqs_process_info *info = host->mqs_malloc_fp(sizeof *info);
    if (!info && has("needs-memory"))
        raise(SIGSEGV);
    if (!info)
        return mqs_first_user_code;
    *info = (mqs_process_info){.callbacks = callbacks};
    host->mqs_put_process_info_fp(process, info);
    return mqs_ok;
}

int mqs_process_has_queues(mqs_process *process, char **message)
{
    (void)process;
    *message = NULL;
    return mqs_ok;
}

int mqs_destroy_process_info(mqs_process_info *info)
{
    if (!has("leak"))
        host->mqs_free_fp(info);
    if (has("frees-twice"))
        host->mqs_free_fp(info);
    return mqs_ok;
}

int mqs_update_communicator_list(mqs_process *process)
{
    int rank = host->mqs_get_process_info_fp(process)->callbacks->mqs_get_global_rank_fp(process);
    if (has("crashes") && rank == 0) {
        signal(SIGSEGV, SIG_DFL); /* no sanitizer is to report it */
        raise(SIGSEGV);
    }
    while (has(rank == 0 ? "loops" : "loops-later")) {
        fputs("looping\n", stderr);
        pause();
    }
    if (has("exits") && rank == 0)
        _exit(0);
    return mqs_ok;
}

int mqs_setup_communicator_iterator(mqs_process *process)
{
    host->mqs_get_process_info_fp(process)->comm = 0;
    return mqs_ok;
}

int mqs_get_communicator(mqs_process *process, mqs_communicator *comm)
{
    if (host->mqs_get_process_info_fp(process)->comm > 0 && !has("sticky-communicator") &&
        !has("endless-communicators"))
        return mqs_first_user_code;
    comm->unique_id = 0;
    comm->size = has("huge-size") ? 1L << 40 : 2;
    comm->local_rank = has("own-rank") ? 2 : 0;
    strcpy(comm->name, "w\033]0;x\a\xe2\x80\xae");
    if (has("unterminated-name"))
        memset(comm->name, 'x', sizeof comm->name);
    return mqs_ok;
}

int mqs_get_comm_group(mqs_process *process, int *ranks)
{
    (void)process;
    ranks[0] = 0;
    ranks[1] = has("member") ? 7 : 1;
    if (has("group-overrun"))
        ranks[2] = 2;
    return mqs_ok;
}

int mqs_next_communicator(mqs_process *process)
{
    host->mqs_get_process_info_fp(process)->comm++;
    return has("endless-communicators") ? mqs_ok : mqs_end_of_list;
}

int mqs_setup_operation_iterator(mqs_process *process, int queue)
{
    mqs_process_info *info = host->mqs_get_process_info_fp(process);
    info->queue = queue;
    info->operation = 0;
    return queue == mqs_unexpected_messages ? mqs_no_information : mqs_ok;
}

static int read_tag(mqs_process *process, const mqs_process_callbacks *callbacks, int *tag)
{
    mqs_taddr_t address;
    int code = find_swap(callbacks->mqs_get_image_fp(process), &address);
    return code == mqs_ok ? callbacks->mqs_fetch_data_fp(process, address, sizeof *tag, tag) : code;
}

int mqs_next_operation(mqs_process *process, mqs_pending_operation *operation)
{
    mqs_process_info *info = host->mqs_get_process_info_fp(process);
    int place = info->operation++, tag = 0;
    bool again = has("endless-operations") || (has("restarts") && place == 2);
    if (info->queue != mqs_pending_receives || (place > 0 && !again))
        return has("wrong-end") && place > 0 ? mqs_first_user_code : mqs_end_of_list;
    if (place == 0 && read_tag(process, info->callbacks, &tag) != mqs_ok && !has("trusts-fetch"))
        return mqs_first_user_code;

    mqs_taddr_t buffer = operation->buffer;
    *operation = (mqs_pending_operation){.status = has("status") ? 9 : mqs_st_pending,
                                         .desired_local_rank = has("peer") ? 5 : 1,
                                         .desired_global_rank = has("untranslated") ? 0 : 1,
                                         .desired_tag = tag,
                                         .desired_length = 4,
                                         .buffer = has("unset") ? buffer : 0x1000,
                                         .extra_text = {"line\n\033[2J"}};
    if (has("unterminated-text"))
        memset(operation->extra_text, 'x', sizeof operation->extra_text);
    return mqs_ok;
}
