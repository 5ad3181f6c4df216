/* Windows and files, and the calls on them. files.c keeps the view and position of a file. */
#include "recorder/catalog.h"
#include "recorder/records.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct derived {
    union {
        struct mpiq_derived record;
        struct mpiq_journaled journaled; /* which begins with that record */
    };
    struct journal_state journal_state;
    struct entry entry;
    struct comm *comm;
    struct mpiq_window *shown; /* a window's record in the catalog, or NULL */
    bool is_fenced;            /* the latest synchronization was a fence that may begin an epoch */
    struct mpiq_lock *locks;   /* oldest first; those that need not be held are MPIDBG_LOCK_NONE */
    size_t lock_count, lock_capacity;
};

static struct record_index windows = EMPTY_INDEX(windows), files = EMPTY_INDEX(files);

static struct record_index *index_for(enum mpidbg_object_kind_t kind)
{
    return kind == MPIDBG_OBJECT_WINDOW ? &windows : &files;
}

static word handle_in(enum mpidbg_object_kind_t kind, word pointer)
{
    if (!pointer)
        return 0;
    return kind == MPIDBG_OBJECT_WINDOW ? handle_at(pointer) : file_at(pointer);
}

static struct derived *find(enum mpidbg_object_kind_t kind, word argument)
{
    return INDEX_FIND(index_for(kind), kind == MPIDBG_OBJECT_WINDOW ? HANDLE(argument) : argument,
                      struct derived);
}

struct mpiq_derived *derived_find(enum mpidbg_object_kind_t kind, word argument)
{
    return (struct mpiq_derived *)find(kind, argument);
}

/* Of a long name the end is kept, which is where paths differ. */
static void set_name(struct mpiq_derived *record, const char *name)
{
    size_t length = strlen(name), room = sizeof record->name - sizeof "...";
    if (length < sizeof record->name)
        snprintf(record->name, sizeof record->name, "%s", name);
    else
        snprintf(record->name, sizeof record->name, "...%s", name + length - room);
}

int derived_create(struct frame *frame, const struct function *function, word *arguments,
                   enum mpidbg_object_kind_t kind, const char *name)
{
    struct comm *comm =
        collective_enter(frame, ARGUMENT(function, arguments, object), MPIQ_OTHER_COLLECTIVE, NULL);
    int result = forward(function, arguments);
    frame->call.kind = MPIDBG_CALL_OTHER;
    struct derived *object = comm && result == MPI_SUCCESS ? calloc(1, sizeof *object) : NULL;
    if (object) {
        object->comm = comm;
        object->record = (struct mpiq_derived){
            .handle = handle_in(kind, LAST_ARGUMENT(function, arguments)),
            .id = frame->call.sequence,
            .kind = kind,
            .lock_target = MPIDBG_UNKNOWN,
            .has_journal = true,
        };
        journal_set_origin(&object->journaled.journal, frame);
        set_name(&object->record, name);
        errhandler_inherit(&object->record.errhandler, kind, object->record.handle);
    } else if (comm && result == MPI_SUCCESS) {
        give_up_proofs();
    }
    records_open();
    if (object) {
        comm->references++;
        index_add(index_for(kind), &object->entry, object->record.handle);
        mpiq_append(&comm->record.derived, &object->record.link);
    }
    collective_leave(frame, comm, MPIQ_OTHER_COLLECTIVE);
    records_close();
    return result;
}

static int open_epochs(const struct derived *window)
{
    int flags = window->journaled.journal.flags;
    int epochs = (window->is_fenced ? MPIDBG_EPOCH_FENCE : 0) |
                 (flags & MPIDBG_JOURNAL_INFO_ACCESS ? MPIDBG_EPOCH_ACCESS : 0) |
                 (flags & MPIDBG_JOURNAL_INFO_EXPOSURE ? MPIDBG_EPOCH_EXPOSURE : 0);
    if (window->lock_count)
        epochs |= window->locks[0].target == MPIDBG_ANY ? MPIDBG_EPOCH_LOCK_ALL : MPIDBG_EPOCH_LOCK;
    return epochs;
}

/* Needs the records open. Brings the catalog's record up to date; or, before the locks change,
 * marks them as unknown. */
static void show_state(const struct derived *window, bool are_locks_known)
{
    struct mpiq_window *record = window->shown;
    if (!record)
        return;
    record->lock_count = MPIDBG_UNKNOWN;
    mpiq_order();
    record->locks = window->locks;
    record->epochs = open_epochs(window);
    mpiq_order();
    if (are_locks_known)
        record->lock_count = (int32_t)window->lock_count;
}

/* Needs the records open. `group` is taken over; NULL ends the epoch. */
static void set_epoch(struct derived *window, int flag, const struct mpiq_group *group)
{
    struct mpiq_journaled *record = &window->journaled;
    struct mpiq_group *kept =
        flag == MPIDBG_JOURNAL_INFO_ACCESS ? &record->access_group : &record->exposure_group;
    record->journal.flags &= ~flag;
    mpiq_order();
    free((void *)kept->ranks);
    *kept = group ? *group : (struct mpiq_group){0};
    mpiq_order();
    if (group)
        record->journal.flags |= flag;
    window->is_fenced = false;
    show_state(window, true);
}

static void free_record(struct mpiq_link *link)
{
    struct derived *object = (struct derived *)link;
    journal_deinit(&object->journaled.journal);
    free(object);
}

static void drop_oldest_freed(struct comm *comm)
{
    struct mpiq_link *oldest = comm->journal.freed_derived.first;
    mpiq_unlink(oldest);
    comm->freed_derived_count--;
    free_record(oldest);
}

void derived_drop_freed(struct comm *comm)
{
    for (struct mpiq_link *link = comm->journal.freed_derived.first, *next; link; link = next) {
        next = link->next;
        free_record(link);
    }
}

/* The record is kept for a while, since another member may still be in a call on the object. */
static void destroy(struct derived *object)
{
    enum { KEPT_FREED = 8 };
    struct comm *comm = object->comm;
    index_remove(index_for(object->record.kind), &object->entry);
    mpiq_unlink(&object->record.link);
    object_end_use((struct object *)object->shown, false);
    object->shown = NULL;
    errhandler_release(&object->record.errhandler);
    set_epoch(object, MPIDBG_JOURNAL_INFO_ACCESS, NULL);
    set_epoch(object, MPIDBG_JOURNAL_INFO_EXPOSURE, NULL);
    free(object->locks);
    object->record.lock = MPIDBG_LOCK_NONE;
    mpiq_append(&comm->journal.freed_derived, &object->record.link);
    if (++comm->freed_derived_count > KEPT_FREED)
        drop_oldest_freed(comm);
    comm_release(comm);
}

/* The record has room for one lock: the newest exclusive one, which keeps others out for certain,
 * or else the newest. */
static void show_lock(struct derived *window)
{
    struct mpiq_lock shown = {.target = MPIDBG_UNKNOWN, .mode = MPIDBG_LOCK_NONE};
    for (size_t i = window->lock_count; i-- > 0 && shown.mode != MPIDBG_LOCK_EXCLUSIVE;)
        if (window->locks[i].mode > shown.mode)
            shown = window->locks[i];
    window->record.lock = shown.mode;
    window->record.lock_target = shown.target;
    show_state(window, true);
}

static void add_lock(struct derived *window, struct mpiq_lock lock)
{
    window->is_fenced = false;
    show_state(window, false);
    if (window->lock_count == window->lock_capacity) {
        size_t capacity = 2 * window->lock_capacity + 4;
        struct mpiq_lock *locks = reallocarray(window->locks, capacity, sizeof *locks);
        if (!locks) {
            give_up_proofs();
            return;
        }
        window->locks = locks;
        window->lock_capacity = capacity;
    }
    window->locks[window->lock_count++] = lock;
    show_lock(window);
}

static void remove_lock(struct derived *window, int target)
{
    for (size_t i = window->lock_count; i-- > 0;)
        if (window->locks[i].target == target) {
            show_state(window, false);
            memmove(&window->locks[i], &window->locks[i + 1],
                    (--window->lock_count - i) * sizeof *window->locks);
            show_lock(window);
            break;
        }
}

/* Needs the records open. */
static void add_to_journal(struct frame *frame, struct derived *object, int64_t sequence)
{
    struct mpiq_past_call details = plain_call();
    details.sequence = sequence;
    journal_add(&object->journaled.journal, &object->journal_state, frame, &details);
}

/* Needs the records open. */
static void enter(struct frame *frame, const struct function *function, struct derived *object,
                  int target)
{
    if (!object) {
        show_call(frame, MPIDBG_CALL_OTHER, NULL, NULL, 0);
        return;
    }
    enum mpidbg_call_kind_t kind =
        object->record.kind == MPIDBG_OBJECT_WINDOW ? MPIDBG_CALL_WINDOW : MPIDBG_CALL_FILE;
    frame->call.object = &object->record;
    frame->call.sequence = function->sequence ? ++object->record.collectives : MPIDBG_UNKNOWN;
    frame->call.bytes = function->sequence ? 0 : MPIDBG_UNKNOWN;
    frame->call.root = target;
    if (function->sequence)
        add_to_journal(frame, object, frame->call.sequence);
    show_call(frame, object->comm->outside ? MPIDBG_CALL_OTHER : kind, &object->comm->record, NULL,
              0);
}

/* Needs the records open. */
static void leave(struct frame *frame)
{
    hide_call(frame);
    frame->call.object = NULL;
    mpiq_note_progress();
}

static int close_object(struct frame *frame, const struct function *function, word *arguments,
                        enum mpidbg_object_kind_t kind)
{
    records_open();
    word handle = handle_in(kind, arguments[0]);
    struct derived *object = find(kind, handle);
    struct object *listed = object_use(kind, handle);
    enter(frame, function, object, MPIDBG_UNKNOWN);
    records_close();
    int result = forward(function, arguments);
    records_open();
    leave(frame);
    bool has_ended = result == MPI_SUCCESS || handle_in(kind, arguments[0]) != handle;
    if (object && has_ended)
        destroy(object);
    object_end_use(listed, has_ended);
    records_close();
    return result;
}

/* The MPI may have cut the name, and Open MPI makes one up for a new window. */
static void name_window(word handle)
{
    char name[1024] = "";
    int length;
    MPI(Win_get_name)(AS(MPI_Win, handle), name, &length);
    catalog_lock();
    struct object *object = object_find(MPIDBG_OBJECT_WINDOW, handle);
    if (object)
        replace_text(&object->head.name, name);
    catalog_unlock();
}

/* The kind is the flavor. MPI_Win_create begins with base, size and displacement unit. The calls
 * that allocate begin with the last two, and have the address of the base before the window. */
static void describe_memory(struct mpiq_window *record, const struct function *function,
                            const word *arguments)
{
    record->flavor = (uint8_t)function->kind;
    record->displacement_unit = 1;
    if (record->flavor == MPIDBG_WINDOW_FLAVOR_DYNAMIC)
        return;
    bool is_given = record->flavor == MPIDBG_WINDOW_FLAVOR_CREATE;
    record->base = is_given ? arguments[0] : *AS(const word *, arguments[4]);
    record->bytes = (int64_t)arguments[is_given];
    record->displacement_unit = count_of(function, arguments[is_given + 1]);
}

int record_window_create(struct frame *frame, const struct function *function, word *arguments)
{
    int result = derived_create(frame, function, arguments, MPIDBG_OBJECT_WINDOW, "");
    if (result != MPI_SUCCESS)
        return result;
    word handle = handle_at(LAST_ARGUMENT(function, arguments));
    struct object *object = object_create(frame, MPIDBG_OBJECT_WINDOW, handle);
    if (!object)
        return result;
    describe_memory(&object->window, function, arguments);
    object->window.epochs = object->window.lock_count = MPIDBG_UNKNOWN;
    object_publish(object);
    records_open();
    struct derived *window = find(MPIDBG_OBJECT_WINDOW, handle);
    if (window) {
        window->shown = (struct mpiq_window *)object_use(MPIDBG_OBJECT_WINDOW, handle);
        show_state(window, true);
    }
    records_close();
    name_window(handle);
    return result;
}

/* MPI_Win_lock has type, target, assertion and window; MPI_Win_lock_all has the last two. With
 * MPI_MODE_NOCHECK the MPI need not take the lock at all. */
static enum mpidbg_lock_t lock_taken(const struct function *function, const word *arguments)
{
    if ((int)arguments[function->arity - 2] & MPI_MODE_NOCHECK)
        return MPIDBG_LOCK_NONE;
    bool is_exclusive = function->root && (int)arguments[0] == MPI_LOCK_EXCLUSIVE;
    return is_exclusive ? MPIDBG_LOCK_EXCLUSIVE : MPIDBG_LOCK_SHARED;
}

/* A lock is listed only while it is certainly held: from the end of the call that takes it to the
 * start of the one that frees it. The call itself names the target that it asks for. */
int record_window(struct frame *frame, const struct function *function, word *arguments)
{
    bool is_locking = function->kind == WINDOW_LOCK || function->kind == WINDOW_UNLOCK;
    int target = is_locking ? MPIDBG_ANY : MPIDBG_UNKNOWN;
    if (function->root)
        target = plain_rank((int)ARGUMENT(function, arguments, root));
    records_open();
    struct derived *window = find(MPIDBG_OBJECT_WINDOW, ARGUMENT(function, arguments, object));
    if (window && function->kind == WINDOW_UNLOCK)
        remove_lock(window, target);
    if (window && function->kind == WINDOW_FENCE)
        window->journaled.fences++;
    enter(frame, function, window, target);
    records_close();
    int result = forward(function, arguments);
    records_open();
    leave(frame);
    if (window && result == MPI_SUCCESS && function->kind == WINDOW_LOCK &&
        target != MPIDBG_PROC_NULL)
        add_lock(window, (struct mpiq_lock){target, lock_taken(function, arguments)});
    if (window && result == MPI_SUCCESS && function->kind == WINDOW_FENCE) {
        window->is_fenced = !((int)arguments[0] & MPI_MODE_NOSUCCEED);
        show_state(window, true);
    }
    records_close();
    return result;
}

/* The calls that open an epoch have a group, an assertion and the window. */
int record_epoch(struct frame *frame, const struct function *function, word *arguments)
{
    bool opens = function->kind == EPOCH_POST || function->kind == EPOCH_START;
    int flag = function->kind == EPOCH_START || function->kind == EPOCH_COMPLETE
                   ? MPIDBG_JOURNAL_INFO_ACCESS
                   : MPIDBG_JOURNAL_INFO_EXPOSURE;
    struct mpiq_group group = {0};
    bool has_group = opens && group_from_argument(&group, arguments[0]);
    records_open();
    struct derived *window = find(MPIDBG_OBJECT_WINDOW, ARGUMENT(function, arguments, object));
    if (window)
        add_to_journal(frame, window, MPIDBG_UNKNOWN);
    if (window && has_group)
        set_epoch(window, flag, &group);
    else
        free((void *)group.ranks);
    enter(frame, function, function->kind == EPOCH_POST ? NULL : window, MPIDBG_UNKNOWN);
    records_close();
    int result = forward(function, arguments);
    records_open();
    leave(frame);
    if (window && opens != (result == MPI_SUCCESS))
        set_epoch(window, flag, NULL);
    records_close();
    return result;
}

/* window, flag. Only the test that ends the epoch is noted. */
int record_window_test(struct frame *frame, const struct function *function, word *arguments)
{
    show_call(frame, MPIDBG_CALL_POLL, NULL, NULL, 0);
    int result = forward(function, arguments);
    hide_call(frame);
    if (result != MPI_SUCCESS || !*AS(const int *, arguments[1]))
        return result;
    records_open();
    struct derived *window = find(MPIDBG_OBJECT_WINDOW, arguments[0]);
    if (window) {
        add_to_journal(frame, window, MPIDBG_UNKNOWN);
        set_epoch(window, MPIDBG_JOURNAL_INFO_EXPOSURE, NULL);
    }
    mpiq_note_progress();
    records_close();
    return result;
}

int record_window_free(struct frame *frame, const struct function *function, word *arguments)
{
    return close_object(frame, function, arguments, MPIDBG_OBJECT_WINDOW);
}

int record_window_set_name(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    records_open();
    struct derived *window = find(MPIDBG_OBJECT_WINDOW, arguments[0]);
    if (window && result == MPI_SUCCESS)
        set_name(&window->record, AS(const char *, arguments[1]));
    records_close();
    if (result == MPI_SUCCESS)
        name_window(HANDLE(arguments[0]));
    return result;
}

int record_file(struct frame *frame, const struct function *function, word *arguments)
{
    records_open();
    enter(frame, function, find(MPIDBG_OBJECT_FILE, arguments[0]), MPIDBG_UNKNOWN);
    records_close();
    int result = forward(function, arguments);
    records_open();
    leave(frame);
    records_close();
    return result;
}

int record_file_close(struct frame *frame, const struct function *function, word *arguments)
{
    return close_object(frame, function, arguments, MPIDBG_OBJECT_FILE);
}

/* The kind is that of the request. */
int record_derived_request(struct frame *frame, const struct function *function, word *arguments)
{
    bool on_file = function->kind == MPIDBG_REQUEST_FILE;
    int result = (function->sequence ? record_file : record_other)(frame, function, arguments);
    records_open();
    struct derived *object = find(on_file ? MPIDBG_OBJECT_FILE : MPIDBG_OBJECT_WINDOW,
                                  ARGUMENT(function, arguments, object));
    struct request *request = request_create(frame, function->kind, object ? object->comm : NULL);
    if (request)
        request_publish(request, result, LAST_ARGUMENT(function, arguments));
    records_close();
    return result;
}
