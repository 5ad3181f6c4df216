/* The handles interface: versions, images, processes, and the globals of the 2009 design. */
#include "handles/handle.h"
#include "readers/reader.h"

#include <string.h>

enum mpidbg_comm_capabilities_t mpidbg_comm_capabilities;
mqs_taddr_t mpidbg_predefined_comm_map[MPIDBG_COMM_MAX];
enum mpidbg_errhandler_capabilities_t mpidbg_errhandler_capabilities;
mqs_taddr_t mpidbg_predefined_errhandler_map[MPIDBG_ERRHANDLER_MAX];

int mpidbg_init_once(const mqs_basic_callbacks *callbacks)
{
    slot_set_basic_callbacks(callbacks);
    return callbacks ? MPIDBG_SUCCESS : MPIDBG_ERR_OUT_OF_RANGE;
}

int mpidbg_interface_version_compatibility(void)
{
    return MPIDBG_INTERFACE_VERSION;
}

char *mpidbg_version_string(void)
{
    return PLUGIN_VERSION_TEXT;
}

int mpidbg_dll_taddr_width(void)
{
    return sizeof(mqs_taddr_t);
}

const char *mpidbg_error_string(int code)
{
    switch (code) {
    case MPIDBG_SUCCESS:
        return "no error";
    case MPIDBG_ERR_NOT_FOUND:
        return "no live object of that kind has this handle";
    case MPIDBG_ERR_NOT_SUPPORTED:
        return "the plugin does not know this MPI";
    case MPIDBG_ERR_OUT_OF_RANGE:
        return "an argument or a count is out of range";
    case MPIDBG_ERR_UNAVAILABLE:
        return "this MPI does not show that now";
    case MPIDBG_ERR_NO_MEM:
        return problem_text(PROBLEM_NO_MEMORY);
    case MPIDBG_INCOMPLETE:
        return "only a part of the list could be read";
    case MPIDBG_ERR_UNREADABLE:
        return "the process's memory cannot be read there, or is damaged";
    default:
        return "unknown error code";
    }
}

int mpidbg_init_per_image(mqs_image *image, const mqs_image_callbacks *callbacks,
                          struct mpidbg_handle_info_t *handle_types)
{
    enum problem problem = slot_set_up_image(image, callbacks);
    if (problem || !handle_types)
        return code_of_problem(problem);
    mqs_find_type_ft find = callbacks->mqs_find_type_fp;
    *handle_types = (struct mpidbg_handle_info_t){
        .hi_c_aint = find(image, "MPI_Aint", mqs_lang_c),
        .hi_c_comm = find(image, "MPI_Comm", mqs_lang_c),
        .hi_c_datatype = find(image, "MPI_Datatype", mqs_lang_c),
        .hi_c_errhandler = find(image, "MPI_Errhandler", mqs_lang_c),
        .hi_c_file = find(image, "MPI_File", mqs_lang_c),
        .hi_c_group = find(image, "MPI_Group", mqs_lang_c),
        .hi_c_info = find(image, "MPI_Info", mqs_lang_c),
        .hi_c_offset = find(image, "MPI_Offset", mqs_lang_c),
        .hi_c_op = find(image, "MPI_Op", mqs_lang_c),
        .hi_c_request = find(image, "MPI_Request", mqs_lang_c),
        .hi_c_status = find(image, "MPI_Status", mqs_lang_c),
        .hi_c_win = find(image, "MPI_Win", mqs_lang_c),
    };
    return MPIDBG_SUCCESS;
}

void mpidbg_finalize_per_image(mqs_image *image, mqs_image_info *image_info)
{
    (void)image;
    (void)image_info;
}

static mqs_taddr_t predefined(const struct model *model, const char *name)
{
    for (size_t i = 0; i < model->predefined.count; i++)
        if (strcmp(model->predefined.items[i].name, name) == 0)
            return model->predefined.items[i].handle;
    return 0;
}

static void set_globals(const struct model *model)
{
    static const char *const comms[MPIDBG_COMM_MAX] = {"MPI_COMM_WORLD", "MPI_COMM_SELF",
                                                       "MPI_COMM_PARENT", "MPI_COMM_NULL"};
    static const char *const errhandlers[MPIDBG_ERRHANDLER_MAX] = {
        "MPI_ERRORS_ARE_FATAL", "MPI_ERRORS_RETURN", "MPI::ERRORS_THROW_EXCEPTIONS",
        "MPI_ERRHANDLER_NULL"};
    mpidbg_comm_capabilities = model->capabilities[MPIDBG_OBJECT_COMM];
    mpidbg_errhandler_capabilities = model->capabilities[MPIDBG_OBJECT_ERRHANDLER];
    for (int i = 0; i < MPIDBG_COMM_MAX; i++)
        mpidbg_predefined_comm_map[i] = predefined(model, comms[i]);
    for (int i = 0; i < MPIDBG_ERRHANDLER_MAX; i++)
        mpidbg_predefined_errhandler_map[i] = predefined(model, errhandlers[i]);
}

/* A process without a known MPI is accepted, with no capabilities: it may load one later. */
int mpidbg_init_per_process(mqs_process *process, const mqs_process_callbacks *callbacks,
                            struct mpidbg_handle_info_t *handle_types)
{
    (void)handle_types;
    enum problem problem = slot_set_up_process(process, callbacks, INTERFACE_HANDLES);
    if (problem)
        return code_of_problem(problem);
    mqs_process_info *info = slot_process_info(process);
    struct model *model = read_process(&info->host, DEPTH_SUMMARY);
    if (!model) {
        if (info->interfaces == INTERFACE_HANDLES)
            info->host.basic->mqs_put_process_info_fp(process, NULL);
        slot_end_process(info, INTERFACE_HANDLES);
        return MPIDBG_ERR_NO_MEM;
    }
    set_globals(model);
    model_release(model);
    return MPIDBG_SUCCESS;
}

void mpidbg_finalize_per_process(mqs_process *process, mqs_process_info *process_info)
{
    (void)process;
    slot_end_process(process_info, INTERFACE_HANDLES);
}
