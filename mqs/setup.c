/* The message-queue interface: versions, images and processes. */
#include "readers/reader.h"
#include "readers/slot.h"

void mqs_setup_basic_callbacks(const mqs_basic_callbacks *callbacks)
{
    slot_set_basic_callbacks(callbacks);
}

char *mqs_version_string(void)
{
    return PLUGIN_VERSION_TEXT;
}

int mqs_version_compatibility(void)
{
    return MQS_INTERFACE_COMPATIBILITY;
}

int mqs_dll_taddr_width(void)
{
    return sizeof(mqs_taddr_t);
}

char *mqs_dll_error_string(int code)
{
    return (char *)problem_text(code);
}

/* The message is always set, since some hosts show it even after a success. */
static int explained(enum problem problem, const char *reason, char **message)
{
    if (message)
        *message = problem ? (char *)(reason ? reason : problem_text(problem)) : NULL;
    return problem;
}

int mqs_setup_image(mqs_image *image, const mqs_image_callbacks *callbacks)
{
    return slot_set_up_image(image, callbacks);
}

int mqs_image_has_queues(mqs_image *image, char **message)
{
    struct host host = slot_image_host(image);
    if (!host.image_callbacks)
        return explained(PROBLEM_BAD_CALL, NULL, message);
    return explained(has_known_runtime(&host) ? PROBLEM_NONE : PROBLEM_NO_RUNTIME, NULL, message);
}

int mqs_destroy_image_info(mqs_image_info *info)
{
    (void)info;
    return mqs_ok;
}

int mqs_setup_process(mqs_process *process, const mqs_process_callbacks *callbacks)
{
    return slot_set_up_process(process, callbacks, INTERFACE_QUEUES);
}

int mqs_process_has_queues(mqs_process *process, char **message)
{
    mqs_process_info *info = slot_process_info(process);
    if (!info)
        return explained(PROBLEM_BAD_CALL, NULL, message);
    struct model *model = read_process(&info->host, DEPTH_PROCESS);
    /* Unread messages only cut the unexpected queues short, and their iterators say so. */
    enum problem problem = model ? model->problem : PROBLEM_NO_MEMORY;
    int result = problem == PROBLEM_UNREAD_MESSAGES
                     ? explained(PROBLEM_NONE, NULL, message)
                     : explained(problem, model ? model->reason : NULL, message);
    model_release(model);
    return result;
}

int mqs_destroy_process_info(mqs_process_info *info)
{
    slot_end_process(info, INTERFACE_QUEUES);
    return mqs_ok;
}

int mqs_get_global_rank(mqs_process *process)
{
    mqs_process_info *info = slot_process_info(process);
    struct model *model = info ? read_process(&info->host, DEPTH_PROCESS) : NULL;
    int rank = model && model->world_rank >= 0 ? model->world_rank : MQS_INVALID_PROCESS;
    model_release(model);
    return rank;
}
