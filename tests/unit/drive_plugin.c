#include "tests/unit/drive_plugin.h"

#include "mpihandles_interface.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "the plugin broke: %s\n", #condition), abort()))

static const char *fixture_path(const char *name)
{
    static char path[4096];
    const char *source = getenv("MPIQ_SOURCE");
    snprintf(path, sizeof path, "%s/tests/fixtures/%s.capture", source ? source : ".", name);
    return path;
}

void load_fixture(struct fake_process *process, const char *name)
{
    fake_load(process, fixture_path(name));
}

size_t load_all_fixtures(struct fake_process **processes)
{
    const char *pattern = getenv("MPIQ_CAPTURES");
    glob_t paths;
    REQUIRE(glob(fixture_path(pattern ? pattern : "*"), 0, NULL, &paths) == 0);
    size_t count = paths.gl_pathc;
    *processes = calloc(count, sizeof **processes);
    for (size_t i = 0; i < count; i++)
        fake_load(&(*processes)[i], paths.gl_pathv[i]);
    globfree(&paths);
    return count;
}

static void print_number(FILE *out, const char *before, mqs_tword_t number)
{
    if (number == -1)
        fprintf(out, "%sany", before);
    else
        fprintf(out, "%s%ld", before, number);
}

static void print_queue(mqs_process *process, const char *comm, int queue, FILE *out)
{
    static const char *const queues[] = {"sends", "receives", "unexpected"};
    static const char *const states[] = {"pending", "matched", "complete"};
    mqs_pending_operation operation;
    int result = mqs_setup_operation_iterator(process, queue);
    while (result == mqs_ok && (result = mqs_next_operation(process, &operation)) == mqs_ok) {
        REQUIRE(operation.status >= mqs_st_pending && operation.status <= mqs_st_complete);
        REQUIRE(operation.extra_text[4][0] == '\0');
        fprintf(out, "%s %s: %s", comm, queues[queue], states[operation.status]);
        print_number(out, " ", operation.desired_local_rank);
        print_number(out, "/", operation.desired_global_rank);
        print_number(out, " tag ", operation.tag_wild ? -1 : operation.desired_tag);
        fprintf(out, " %ld B\n", operation.desired_length);
    }
    if (result != mqs_end_of_list)
        fprintf(out, "%s %s: ?\n", comm, queues[queue]);
}

static int print_communicators(mqs_process *process, FILE *out)
{
    int result = mqs_update_communicator_list(process);
    if (result == mqs_ok)
        result = mqs_setup_communicator_iterator(process);
    for (; result == mqs_ok; result = mqs_next_communicator(process)) {
        mqs_communicator comm;
        REQUIRE(mqs_get_communicator(process, &comm) == mqs_ok);
        REQUIRE(memchr(comm.name, '\0', sizeof comm.name) && comm.unique_id >> 63 == 0);
        REQUIRE(comm.local_rank >= 0 && comm.local_rank < comm.size);
        int *group = malloc(comm.size * sizeof *group), calls, active;
        mqs_get_comm_group(process, group);
        free(group);
        mqs_get_comm_coll_state(process, 0, &calls, &active);
        for (int queue = mqs_pending_sends; queue <= mqs_unexpected_messages; queue++)
            print_queue(process, comm.name, queue, out);
    }
    return result;
}

char *drive_queues(struct fake_process *process)
{
    const struct host *host = &process->host;
    char *text, *message = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    mqs_setup_basic_callbacks(host->basic);
    REQUIRE(mqs_setup_image(host->image, host->image_callbacks) == mqs_ok);
    int result = mqs_image_has_queues(host->image, &message);
    if (result == mqs_ok)
        result = mqs_setup_process(host->process, host->process_callbacks);
    if (result == mqs_ok) {
        result = mqs_process_has_queues(host->process, &message);
        if (result == mqs_ok)
            result = print_communicators(host->process, out);
        mqs_destroy_process_info(process->process_info);
    }
    mqs_destroy_image_info(process->image_info);
    REQUIRE(!message || !strchr(message, '%'));
    if (result != mqs_end_of_list)
        fprintf(out, "? %s\n", message ? message : mqs_dll_error_string(result));
    fclose(out);
    return text;
}

/* Frees the arrays that an accessor gave; after an error there must be none. */
static void release(int code, size_t count, void *const *arrays[])
{
    for (size_t i = 0; i < count; i++) {
        REQUIRE(code == MPIDBG_SUCCESS || code == MPIDBG_INCOMPLETE || !*arrays[i]);
        if (*arrays[i])
            fake_basic_callbacks.mqs_free_fp(*arrays[i]);
    }
}

#define RELEASE(call, ...)                                                                         \
    do {                                                                                           \
        void *const *arrays[] = {__VA_ARGS__};                                                     \
        release(call, sizeof arrays / sizeof *arrays, arrays);                                     \
    } while (0)

static void drive_comm(struct mpidbg_comm_handle_t *comm)
{
    char name[MPIDBG_MAX_OBJECT_NAME];
    enum mpidbg_comm_info_bitmap_t flags;
    mqs_taddr_t address;
    uint64_t id;
    int64_t started;
    int n[3];
    void *a, *b, *c, *d;
    REQUIRE(mpidbg_comm_query_basic(comm, name, &flags, &n[0], &n[1], &n[2], &address) == 0);
    mpidbg_comm_query_id(comm, &id);
    mpidbg_comm_query_errhandler(comm, &address);
    mpidbg_comm_query_collective(comm, &started, &n[0], name, &n[1]);
    RELEASE(mpidbg_comm_query_procs(comm, &n[0], (void *)&a, &n[1], (void *)&b), &a, &b);
    RELEASE(mpidbg_comm_query_topo(comm, n, (void *)&a, (void *)&b), &a, &b);
    RELEASE(mpidbg_comm_query_dist_graph(comm, &n[0], (void *)&a, (void *)&b, &n[1], (void *)&c,
                                         (void *)&d),
            &a, &b, &c, &d);
    RELEASE(mpidbg_comm_query_attrs(comm, n, (void *)&a), &a);
    RELEASE(mpidbg_comm_query_requests(comm, n, (void *)&a), &a);
    RELEASE(mpidbg_comm_query_derived(comm, &n[0], (void *)&a, &n[1], (void *)&b), &a, &b);
    RELEASE(mpidbg_comm_query_derived_details(comm, n, (void *)&a), &a);
    RELEASE(mpidbg_comm_query_recent_collectives(comm, n, (void *)&a), &a);
    RELEASE(mpidbg_comm_query_traffic(comm, &n[0], &n[1], (void *)&a), &a);
    RELEASE(mpidbg_comm_query_history(comm, n, (void *)&a), &a);
    RELEASE(mpidbg_comm_query_past_messages(comm, n, (void *)&a), &a);
    RELEASE(mpidbg_comm_query_journals(comm, n, (void *)&a), &a);
    RELEASE(mpidbg_comm_query_vendor(comm, n, (void *)&a), &a);
    for (int queue = mqs_pending_sends; queue <= mqs_unexpected_messages; queue++)
        RELEASE(mpidbg_comm_query_operations(comm, queue, n, (void *)&a), &a);
    mpidbg_comm_handle_free(comm);
}

static void drive_request(struct mpidbg_request_handle_t *request)
{
    enum mpidbg_request_kind_t kind;
    enum mpidbg_state_t state;
    enum mpidbg_request_info_bitmap_t flags;
    struct mpidbg_operation_t operation;
    struct mpidbg_call_t origin;
    struct mpidbg_status_t status;
    mqs_taddr_t address[4];
    int n;
    void *a;
    REQUIRE(mpidbg_request_query_basic(request, &kind, &state, &flags, address, &n) == 0);
    REQUIRE(kind <= MPIDBG_REQUEST_OTHER && state <= MPIDBG_STATE_UNOBSERVED);
    if (mpidbg_request_query_operation(request, &operation) == MPIDBG_SUCCESS)
        REQUIRE(memchr(operation.datatype, '\0', sizeof operation.datatype));
    mpidbg_request_query_origin(request, &origin);
    mpidbg_request_query_status(request, &status);
    mpidbg_request_query_address(request, &address[0]);
    mpidbg_request_query_generalized(request, &address[0], &address[1], &address[2], &address[3]);
    RELEASE(mpidbg_request_query_vendor(request, &n, (void *)&a), &a);
    mpidbg_request_handle_free(request);
}

static void drive_errhandler(struct mpidbg_errhandler_handle_t *errhandler)
{
    char name[MPIDBG_MAX_OBJECT_NAME];
    enum mpidbg_errhandler_info_bitmap_t flags;
    mqs_taddr_t address;
    int n;
    void *a;
    REQUIRE(mpidbg_errhandler_query_basic(errhandler, name, &flags, &n, &address) == 0);
    mpidbg_errhandler_query_callback(errhandler, &address);
    RELEASE(mpidbg_errhandler_query_handles(errhandler, &n, (void *)&a), &a);
    RELEASE(mpidbg_errhandler_query_vendor(errhandler, &n, (void *)&a), &a);
    mpidbg_errhandler_handle_free(errhandler);
}

/* The plugin promises that following the parts of a datatype ends. The walk takes only the first of
 * each, since a type may name another so often that the whole tree is vast. */
static void drive_parts(struct mpidbg_object_handle_t *datatype, int depth)
{
    int n[4];
    void *a, *b, *c;
    mqs_taddr_t *parts;
    struct mpidbg_object_handle_t *part;
    REQUIRE(depth < 10000);
    int code = mpidbg_datatype_query_contents(datatype, &n[0], (void *)&a, &n[1], (void *)&b, &n[2],
                                              (void *)&c, &n[3], &parts);
    if (parts && !mpidbg_object_open_object(datatype, MPIDBG_OBJECT_DATATYPE, parts[0], &part)) {
        drive_parts(part, depth + 1);
        mpidbg_object_handle_free(part);
    }
    void *d = parts;
    RELEASE(code, &a, &b, &c, &d);
}

static void drive_object(struct mpidbg_object_handle_t *object, enum mpidbg_object_kind_t kind)
{
    enum mpidbg_object_info_bitmap_t flags;
    struct mpidbg_datatype_t datatype;
    struct mpidbg_op_t op;
    struct mpidbg_window_t window;
    struct mpidbg_file_t file;
    struct mpidbg_session_t session;
    struct mpidbg_matched_message_t message;
    mqs_taddr_t address;
    int n;
    void *a;
    REQUIRE(mpidbg_object_query_basic(object, &flags, &n, &address) == 0);
    RELEASE(mpidbg_object_query_name(object, (void *)&a), &a);
    RELEASE(mpidbg_object_query_procs(object, &n, (void *)&a), &a);
    RELEASE(mpidbg_object_query_vendor(object, &n, (void *)&a), &a);
    REQUIRE(!mpidbg_op_query_basic(object, &op) == (kind == MPIDBG_OBJECT_OP));
    REQUIRE(!mpidbg_session_query_basic(object, &session) == (kind == MPIDBG_OBJECT_SESSION));
    REQUIRE(!mpidbg_message_query_basic(object, &message) == (kind == MPIDBG_OBJECT_MESSAGE));
    if (!mpidbg_datatype_query_basic(object, &datatype))
        drive_parts(object, 0);
    if (!mpidbg_window_query_basic(object, &window))
        RELEASE(mpidbg_window_query_locks(object, &n, (void *)&a), &a);
    if (!mpidbg_file_query_basic(object, &file))
        REQUIRE(memchr(file.representation, '\0', sizeof file.representation));
    if (kind == MPIDBG_OBJECT_INFO)
        RELEASE(mpidbg_info_query_pairs(object, &n, (void *)&a), &a);
    mpidbg_object_handle_free(object);
}

static long drive_objects(struct mpidbg_process_handle_t *reading, enum mpidbg_object_kind_t kind)
{
    struct mpidbg_comm_handle_t *comm;
    struct mpidbg_request_handle_t *request;
    struct mpidbg_errhandler_handle_t *errhandler;
    struct mpidbg_object_handle_t *other;
    mqs_taddr_t *objects, object;
    int count;
    void *names;
    mpidbg_process_query_capabilities(reading, kind, &count);
    mpidbg_process_query_fortran(reading, kind, 0, &object);
    RELEASE(mpidbg_process_query_predefined(reading, kind, &count, (void *)&names), &names);
    mpidbg_process_query_objects(reading, kind, &count, &objects);
    for (int i = 0; i < count; i++) {
        if (kind == MPIDBG_OBJECT_COMM && !mpidbg_process_open_comm(reading, objects[i], &comm))
            drive_comm(comm);
        if (kind == MPIDBG_OBJECT_REQUEST &&
            !mpidbg_process_open_request(reading, objects[i], &request))
            drive_request(request);
        if (kind == MPIDBG_OBJECT_ERRHANDLER &&
            !mpidbg_process_open_errhandler(reading, objects[i], &errhandler))
            drive_errhandler(errhandler);
        if (!mpidbg_process_open_object(reading, kind, objects[i], &other))
            drive_object(other, kind);
    }
    if (objects)
        fake_basic_callbacks.mqs_free_fp(objects);
    return count;
}

static long drive_reading(struct fake_process *process, struct mpidbg_process_handle_t *reading)
{
    char name[MPIDBG_MAX_OBJECT_NAME];
    enum mpidbg_process_info_bitmap_t flags;
    enum mpidbg_phase_t phase;
    const char *problem;
    uint64_t progress;
    int n[2];
    void *a;
    long objects = 0, fetches = process->fetches;
    REQUIRE(mpidbg_process_query_basic(reading, name, &flags, &phase, &n[0], &n[1]) == 0);
    mpidbg_process_query_problem(reading, &problem);
    mpidbg_process_query_progress(reading, &progress);
    RELEASE(mpidbg_process_query_calls(reading, n, (void *)&a), &a);
    RELEASE(mpidbg_process_query_freed_requests(reading, n, (void *)&a), &a);
    RELEASE(mpidbg_process_query_vendor(reading, n, (void *)&a), &a);
    for (int kind = MPIDBG_OBJECT_COMM; kind <= MPIDBG_OBJECT_MESSAGE; kind++)
        objects += drive_objects(reading, kind);
    REQUIRE(process->fetches == fetches);
    mpidbg_process_handle_free(reading);
    return objects;
}

long drive_handles(struct fake_process *process)
{
    const struct host *host = &process->host;
    struct mpidbg_handle_info_t types;
    struct mpidbg_process_handle_t *reading;
    struct mpidbg_status_handle_t *status;
    long objects = 0;
    mpidbg_init_once(host->basic);
    REQUIRE(mpidbg_init_per_image(host->image, host->image_callbacks, &types) == MPIDBG_SUCCESS);
    if (mpidbg_init_per_process(host->process, host->process_callbacks, &types) == MPIDBG_SUCCESS) {
        mqs_image_info *image_info = process->image_info;
        mqs_process_info *info = process->process_info;
        mqs_taddr_t somewhere = process->region_count ? process->regions[0].address : 0;
        if (!mpidbg_process_query_kinds(host->image, image_info, host->process, info, ~0U,
                                        &reading))
            objects = drive_reading(process, reading);
        if (!mpidbg_status_query(host->image, image_info, host->process, info, somewhere, &status))
            mpidbg_status_handle_free(status);
        mpidbg_finalize_per_process(host->process, info);
    }
    mpidbg_finalize_per_image(host->image, process->image_info);
    return objects;
}
