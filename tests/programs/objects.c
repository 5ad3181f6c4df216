/* ranks: 3
 * Makes datatypes, groups, ops, infos, windows, files, sessions and messages, and hangs. Each rank
 * writes what MPI itself says of them to answers.RANK, a line of JSON each, with the members that
 * mpiq should give (docs/records.md), and then prints "ready". Arguments name kinds to leave out,
 * other than datatypes. */
#include <inttypes.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#ifndef MPIQ_SAMPLE_RUNTIME
#define HAS_ALL_OF_MPI_3
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_SESSIONS
#endif
#endif

#define WORLD MPI_COMM_WORLD
#define ADDRESS(value) ((uint64_t)(uintptr_t)(value))
/* A handle is a pointer or an int. */
#define HANDLE(value) (sizeof(value) == 4 ? (uint32_t)ADDRESS(value) : ADDRESS(value))
#define HEX "\"0x%" PRIx64 "\""
#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

enum { RANKS = 3, NEVER_SENT = 999, MOST_ARGUMENTS = 32 };

/* For `mpiq handle` to find by name: of each kind a live, a null and a freed handle. */
MPI_Datatype some_datatype, null_datatype, freed_datatype, lingering_datatype;
MPI_Group some_group, null_group, freed_group;
MPI_Op some_op, null_op, freed_op;
#ifdef HAS_ALL_OF_MPI_3
MPI_Info some_info, null_info, freed_info;
MPI_Win some_window, null_window, freed_window;
MPI_File some_file, null_file, freed_file;
MPI_Message some_message, null_message, freed_message;
#endif
#ifdef HAS_SESSIONS
MPI_Session some_session, null_session, freed_session;
#endif

static FILE *answers;
static int rank, left, right, data[256];
static MPI_Comm reversed;
static MPI_Group world;
static MPI_Datatype column;
static char **left_out;

static int wants(const char *kind)
{
    for (char **word = left_out; *word; word++)
        if (strcmp(*word, kind) == 0)
            return 0;
    return 1;
}

static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(answers, format, arguments);
    va_end(arguments);
}

static void say_ints(const char *key, const int *values, int count)
{
    say(",\"%s\":[", key);
    for (int i = 0; i < count; i++)
        say("%s%d", i ? "," : "", values[i]);
    say("]");
}

static void say_bool(const char *key, int value)
{
    say(",\"%s\":%s", key, value ? "true" : "false");
}

static void begin(const char *kind, const char *label, uint64_t handle)
{
    say("{\"type\":\"%s\",\"label\":\"%s\",\"handle\":" HEX, kind, label, handle);
}

static void end(void)
{
    say("}\n");
}

/* ---- Datatypes ---- */

static const char *combiner_word(int combiner)
{
    static const struct {
        int combiner;
        const char *word;
    } words[] = {
        {MPI_COMBINER_NAMED, "named"},
        {MPI_COMBINER_DUP, "dup"},
        {MPI_COMBINER_CONTIGUOUS, "contiguous"},
        {MPI_COMBINER_VECTOR, "vector"},
        {MPI_COMBINER_HVECTOR, "hvector"},
        {MPI_COMBINER_INDEXED, "indexed"},
        {MPI_COMBINER_HINDEXED, "hindexed"},
        {MPI_COMBINER_INDEXED_BLOCK, "indexed_block"},
        {MPI_COMBINER_HINDEXED_BLOCK, "hindexed_block"},
        {MPI_COMBINER_STRUCT, "struct"},
        {MPI_COMBINER_RESIZED, "resized"},
#ifdef HAS_ALL_OF_MPI_3
        {MPI_COMBINER_SUBARRAY, "subarray"},
        {MPI_COMBINER_DARRAY, "darray"},
        {MPI_COMBINER_F90_REAL, "f90_real"},
#endif
    };
    for (int i = 0; i < COUNT(words); i++)
        if (words[i].combiner == combiner)
            return words[i].word;
    return "?";
}

/* mpiq gives the constants among the arguments the same values for every MPI. */
static void translate_constants(int combiner, int *integers, int count)
{
#ifdef HAS_ALL_OF_MPI_3
    if (combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY)
        integers[count - 1] = integers[count - 1] == MPI_ORDER_FORTRAN;
    for (int i = 0; combiner == MPI_COMBINER_DARRAY && i < integers[2]; i++) {
        int *how = &integers[3 + integers[2] + i], *argument = how + integers[2];
        *how = *how == MPI_DISTRIBUTE_BLOCK ? 0 : *how == MPI_DISTRIBUTE_CYCLIC ? 1 : 2;
        *argument = *argument == MPI_DISTRIBUTE_DFLT_DARG ? -1 : *argument;
    }
#endif
}

static void say_type_name(MPI_Datatype type)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Type_get_name(type, name, &length);
    say(",\"name\":\"%s\"", name);
}

/* An MPI may hand out copies of the derived parts, so their handles and names are left out. */
static void say_tree(const char *before, MPI_Datatype type)
{
    int size, integer_count, address_count, part_count, combiner, integers[MOST_ARGUMENTS];
    MPI_Aint bound, extent, addresses[MOST_ARGUMENTS];
    MPI_Datatype parts[MOST_ARGUMENTS];
    MPI_Type_size(type, &size);
    MPI_Type_get_extent(type, &bound, &extent);
    say("%s\"size\":%d,\"lower_bound\":%ld,\"extent\":%ld", before, size, (long)bound,
        (long)extent);
    MPI_Type_get_true_extent(type, &bound, &extent);
    say(",\"true_lower_bound\":%ld,\"true_extent\":%ld", (long)bound, (long)extent);
    MPI_Type_get_envelope(type, &integer_count, &address_count, &part_count, &combiner);
    say(",\"combiner\":\"%s\"", combiner_word(combiner));
    if (combiner == MPI_COMBINER_NAMED) {
        say_type_name(type);
        return;
    }
    MPI_Type_get_contents(type, integer_count, address_count, part_count, integers, addresses,
                          parts);
    translate_constants(combiner, integers, integer_count);
    say_ints("integers", integers, integer_count);
    say(",\"addresses\":[");
    for (int i = 0; i < address_count; i++)
        say("%s%ld", i ? "," : "", (long)addresses[i]);
    say("],\"datatypes\":[");
    for (int i = 0; i < part_count; i++) {
        say_tree(i ? ",{" : "{", parts[i]);
        say("}");
        MPI_Type_get_envelope(parts[i], &integer_count, &address_count, &size, &combiner);
        if (combiner != MPI_COMBINER_NAMED)
            MPI_Type_free(&parts[i]);
    }
    say("]");
}

static void say_datatype(const char *label, MPI_Datatype *type, int commit)
{
    if (commit)
        MPI_Type_commit(type);
    begin("datatype", label, HANDLE(*type));
    say_bool("committed", commit);
    say_type_name(*type);
    say_tree(",", *type);
    end();
}

static void say_predefined_datatype(const char *label, MPI_Datatype type)
{
    begin("datatype", label, HANDLE(type));
    say(",\"predefined\":true");
    say_tree(",", type);
    end();
}

static void make_nested_datatype(void)
{
    MPI_Datatype pair, particle;
    MPI_Type_contiguous(2, MPI_FLOAT, &pair);
    MPI_Type_create_struct(4, (int[]){1, 2, 3, 1}, (MPI_Aint[]){0, 8, 24, 32},
                           (MPI_Datatype[]){MPI_DOUBLE, pair, MPI_CHAR, pair}, &particle);
    say_datatype("struct", &particle, 0);
    MPI_Type_create_resized(particle, -8, 64, &some_datatype);
    MPI_Type_set_name(some_datatype, "particle");
    say_datatype("some", &some_datatype, 1);
    lingering_datatype = pair;
    MPI_Type_free(&pair);
}

static void make_datatypes(void)
{
    static const int lengths[] = {2, 1, 3}, places[] = {7, 0, 12};
    static const MPI_Aint offsets[] = {-16, 8, 80};
    MPI_Datatype type;
    say_predefined_datatype("MPI_INT", MPI_INT);
    say_predefined_datatype("MPI_DOUBLE_INT", MPI_DOUBLE_INT);
    MPI_Type_vector(4, 2, 8 + rank, MPI_INT, &column);
    say_datatype("vector", &column, 1);
    MPI_Type_contiguous(3, column, &type);
    say_datatype("contiguous", &type, 0);
    MPI_Type_create_hvector(2, 3, -48, MPI_DOUBLE, &type);
    say_datatype("hvector", &type, 1);
    MPI_Type_indexed(3, lengths, places, MPI_SHORT, &type);
    say_datatype("indexed", &type, 1);
    MPI_Type_create_hindexed(3, lengths, offsets, MPI_LONG, &type);
    say_datatype("hindexed", &type, 0);
    MPI_Type_create_indexed_block(3, 2, places, MPI_FLOAT, &type);
    say_datatype("indexed_block", &type, 1);
    MPI_Type_create_hindexed_block(3, 2, offsets, MPI_BYTE, &type);
    say_datatype("hindexed_block", &type, 1);
    MPI_Type_dup(column, &type);
    say_datatype("dup", &type, 1);
    make_nested_datatype();
#ifdef HAS_ALL_OF_MPI_3
    MPI_Type_create_subarray(2, (int[]){6, 8}, (int[]){2, 3}, (int[]){1, rank}, MPI_ORDER_FORTRAN,
                             MPI_DOUBLE, &type);
    say_datatype("subarray", &type, 1);
    MPI_Type_create_darray(
        RANKS, rank, 2, (int[]){6, 12}, (int[]){MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC},
        (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2}, (int[]){1, RANKS}, MPI_ORDER_C, MPI_INT, &type);
    say_datatype("darray", &type, 1);
#endif
    null_datatype = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(5, MPI_INT, &freed_datatype);
}

/* ---- Groups and ops ---- */

static void say_members(MPI_Group group)
{
    int size, members[RANKS];
    MPI_Group_size(group, &size);
    MPI_Group_translate_ranks(group, size, (int[]){0, 1, 2}, world, members);
    say_ints("members", members, size);
}

static void say_group(const char *label, MPI_Group group)
{
    begin("group", label, HANDLE(group));
    say_members(group);
    if (group == MPI_GROUP_EMPTY)
        say(",\"predefined\":true,\"name\":\"MPI_GROUP_EMPTY\"");
    end();
}

static void make_groups(void)
{
    MPI_Group group;
    say_group("MPI_GROUP_EMPTY", MPI_GROUP_EMPTY);
    say_group("world", world);
    MPI_Comm_group(reversed, &group);
    say_group("reversed", group);
    MPI_Group_incl(world, 2, (int[]){2, 0}, &some_group);
    say_group("some", some_group);
    MPI_Group_excl(group, 1, &rank, &group);
    say_group("excluded", group);
    null_group = MPI_GROUP_NULL;
    MPI_Group_incl(world, 1, &right, &freed_group);
}

static void add_up(void *in, void *sums, int *count, MPI_Datatype *type)
{
    for (int i = 0; i < *count; i++)
        ((int *)sums)[i] += ((int *)in)[i];
}

static void keep_first(void *in, void *kept, int *count, MPI_Datatype *type)
{
    memcpy(kept, in, *count * sizeof(int));
}

static void make_op(const char *label, MPI_User_function *function, const char *name, int commutes,
                    MPI_Op *op)
{
    MPI_Op_create(function, commutes, op);
#ifdef HAS_ALL_OF_MPI_3
    MPI_Op_commutative(*op, &commutes);
#endif
    begin("op", label, HANDLE(*op));
    say_bool("commutes", commutes);
    say(",\"function\":{\"address\":" HEX ",\"name\":\"%s\"}", ADDRESS(function), name);
    end();
}

static void make_ops(void)
{
    MPI_Op op;
    begin("op", "MPI_MAXLOC", HANDLE(MPI_MAXLOC));
    say(",\"predefined\":true,\"name\":\"MPI_MAXLOC\",\"commutes\":true");
    end();
    make_op("some", add_up, "add_up", 1, &some_op);
    make_op("ordered", keep_first, "keep_first", 0, &op);
    null_op = MPI_OP_NULL;
    MPI_Op_create(add_up, 1, &freed_op);
}

#ifdef HAS_ALL_OF_MPI_3

/* ---- Infos ---- */

static void say_info(const char *label, MPI_Info info)
{
    int count, found;
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    MPI_Info_get_nkeys(info, &count);
    begin("info", label, HANDLE(info));
    say(",\"pairs\":[");
    for (int i = 0; i < count; i++) {
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        say("%s{\"key\":\"%s\",\"value\":\"%s\"}", i ? "," : "", key, value);
    }
    say("]");
    end();
}

static void make_infos(void)
{
    MPI_Info info;
    char long_value[201] = {0};
    memset(long_value, 'a' + rank, sizeof long_value - 1);
    MPI_Info_create(&some_info);
    MPI_Info_set(some_info, "striping_factor", "4");
    MPI_Info_set(some_info, "dropped", "soon");
    MPI_Info_set(some_info, "access_style", "read_once");
    MPI_Info_set(some_info, "striping_factor", "16");
    MPI_Info_delete(some_info, "dropped");
    MPI_Info_dup(some_info, &info);
    MPI_Info_set(info, "long", long_value);
    say_info("some", some_info);
    say_info("copy", info);
    MPI_Info_create(&info);
    say_info("empty", info);
    null_info = MPI_INFO_NULL;
    MPI_Info_create(&freed_info);
}

/* ---- Windows and files ---- */

static void say_errhandler(MPI_Errhandler handler)
{
    say(",\"errhandler\":\"%s\"",
        handler == MPI_ERRORS_RETURN ? "MPI_ERRORS_RETURN" : "MPI_ERRORS_ARE_FATAL");
    MPI_Errhandler_free(&handler);
}

/* MPI has no call that tells a window's communicator, epochs or locks. */
static void say_window(const char *label, MPI_Win window, MPI_Comm comm, const char *epochs,
                       const char *locks)
{
    int found, length, *unit, *flavor;
    char name[MPI_MAX_OBJECT_NAME];
    void *base;
    MPI_Aint *size;
    MPI_Group group;
    MPI_Errhandler handler;
    MPI_Win_get_name(window, name, &length);
    MPI_Win_get_attr(window, MPI_WIN_BASE, &base, &found);
    MPI_Win_get_attr(window, MPI_WIN_SIZE, &size, &found);
    MPI_Win_get_attr(window, MPI_WIN_DISP_UNIT, &unit, &found);
    MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
    MPI_Win_get_group(window, &group);
    MPI_Win_get_errhandler(window, &handler);
    begin("window", label, HANDLE(window));
    say(",\"name\":\"%s\",\"base\":" HEX ",\"bytes\":%ld,\"displacement_unit\":%d", name,
        ADDRESS(base), (long)*size, *unit);
    say(",\"flavor\":\"%s\"", *flavor == MPI_WIN_FLAVOR_CREATE     ? "create"
                              : *flavor == MPI_WIN_FLAVOR_ALLOCATE ? "allocate"
                              : *flavor == MPI_WIN_FLAVOR_DYNAMIC  ? "dynamic"
                                                                   : "shared");
    say(",\"comm_handle\":" HEX ",\"epochs\":[%s],\"locks\":[%s]", HANDLE(comm), epochs, locks);
    say_members(group);
    say_errhandler(handler);
    end();
    MPI_Group_free(&group);
}

static void make_windows(void)
{
    MPI_Win window;
    void *base;
    char lock[64];
    MPI_Win_create(data, 64 + 8 * rank, 4, MPI_INFO_NULL, WORLD, &some_window);
    MPI_Win_set_name(some_window, "halo");
    MPI_Win_set_errhandler(some_window, MPI_ERRORS_RETURN);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, some_window);
    snprintf(lock, sizeof lock, "{\"mode\":\"exclusive\",\"target\":%d}", right);
    say_window("some", some_window, WORLD, "\"lock\"", lock);

    MPI_Win_allocate(128, 8, MPI_INFO_NULL, reversed, &base, &window);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, window);
    say_window("two locks", window, reversed, "\"lock\"",
               "{\"mode\":\"shared\",\"target\":0},{\"mode\":\"shared\",\"target\":2}");

    MPI_Win_allocate(16, 1, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_lock_all(0, window);
    say_window("all locks", window, WORLD, "\"lock_all\"",
               "{\"mode\":\"shared\",\"target\":\"any\"}");

    MPI_Win_allocate_shared(32, 2, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_post(world, 0, window);
    MPI_Win_start(world, 0, window);
    say_window("posted", window, WORLD, "\"access\",\"exposure\"", "");

    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    say_window("idle", window, WORLD, "", "");

    MPI_Win_create(data + 128, 64, 4, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    say_window("fenced", window, WORLD, "\"fence\"", "");

    null_window = MPI_WIN_NULL;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &freed_window);
}

static void say_mode(int mode)
{
    static const struct {
        int bit;
        const char *word;
    } words[] = {{MPI_MODE_CREATE, "create"},
                 {MPI_MODE_RDONLY, "rdonly"},
                 {MPI_MODE_WRONLY, "wronly"},
                 {MPI_MODE_RDWR, "rdwr"},
                 {MPI_MODE_DELETE_ON_CLOSE, "delete_on_close"},
                 {MPI_MODE_UNIQUE_OPEN, "unique_open"}};
    const char *separator = "";
    say(",\"mode\":[");
    for (int i = 0; i < COUNT(words); i++) {
        if (mode & words[i].bit) {
            say("%s\"%s\"", separator, words[i].word);
            separator = ",";
        }
    }
    say("]");
}

/* MPI_File_get_view gives copies of derived types, in a form that MPI leaves open. So the trees are
 * those of the types that the view was set with. */
static void say_file(const char *label, MPI_File file, MPI_Comm comm, const char *path,
                     MPI_Datatype etype, MPI_Datatype filetype)
{
    int mode, atomic;
    char representation[MPI_MAX_DATAREP_STRING];
    MPI_Offset displacement, position;
    MPI_Datatype copies[2];
    MPI_Group group;
    MPI_Errhandler handler;
    MPI_File_get_amode(file, &mode);
    MPI_File_get_atomicity(file, &atomic);
    MPI_File_get_view(file, &displacement, &copies[0], &copies[1], representation);
    MPI_File_get_position(file, &position);
    MPI_File_get_group(file, &group);
    MPI_File_get_errhandler(file, &handler);
    begin("file", label, HANDLE(file));
    say(",\"name\":\"%s\",\"comm_handle\":" HEX, path, HANDLE(comm));
    say(",\"displacement\":%ld,\"position\":%ld,\"representation\":\"%s\"", (long)displacement,
        (long)position, representation);
    say_mode(mode);
    say_bool("atomic", atomic);
    say_members(group);
    say_errhandler(handler);
    say_tree(",\"etype\":{", etype);
    say_tree("},\"filetype\":{", filetype);
    say("}");
    end();
    MPI_Group_free(&group);
    if (filetype != etype)
        MPI_Type_free(&copies[1]);
}

static void make_files(void)
{
    MPI_File file;
    MPI_File_open(reversed, "results", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &some_file);
    MPI_File_set_view(some_file, 1024 * rank, MPI_INT, column, "native", MPI_INFO_NULL);
    MPI_File_write(some_file, data, 11 + rank, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_atomicity(some_file, 1);
    say_file("some", some_file, reversed, "results", MPI_INT, column);

    MPI_File_open(WORLD, "./results", MPI_MODE_RDONLY | MPI_MODE_UNIQUE_OPEN, MPI_INFO_NULL, &file);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_seek(file, 40, MPI_SEEK_SET);
    say_file("plain", file, WORLD, "./results", MPI_BYTE, MPI_BYTE);

    null_file = MPI_FILE_NULL;
    MPI_File_open(WORLD, "scratch", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &freed_file);
}

/* ---- Messages and sessions ---- */

static void make_messages(void)
{
    int own_rank, bytes;
    MPI_Status status;
    MPI_Request sends[2];
    MPI_Comm_rank(reversed, &own_rank);
    MPI_Isend(data, 3 + rank, MPI_INT, (own_rank + 1) % RANKS, 31, reversed, &sends[0]);
    MPI_Isend(data, 1, MPI_INT, right, 32, WORLD, &sends[1]);
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &some_message, &status);
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    begin("message", "some", HANDLE(some_message));
    say(",\"comm_handle\":" HEX ",\"source\":%d,\"world_source\":%d,\"tag\":%d,\"bytes\":%d",
        HANDLE(reversed), status.MPI_SOURCE, RANKS - 1 - status.MPI_SOURCE, status.MPI_TAG, bytes);
    end();
    null_message = MPI_MESSAGE_NULL;
    MPI_Mprobe(left, 32, WORLD, &freed_message, &status);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
}

#endif

#ifdef HAS_SESSIONS
static void make_sessions(void)
{
    MPI_Errhandler handler;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &some_session);
    MPI_Session_get_errhandler(some_session, &handler);
    begin("session", "some", HANDLE(some_session));
    say_errhandler(handler);
    end();
    null_session = MPI_SESSION_NULL;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &freed_session);
}
#endif

/* Frees a copy of the handle, so that the variable keeps its value. */
#define FREE(kind, type, function, variable)                                                       \
    do {                                                                                           \
        type copy = variable;                                                                      \
        if (wants(kind))                                                                           \
            function(&copy);                                                                       \
    } while (0)

/* Last, so that nothing new takes the place of what is freed. */
static void free_one_of_each(void)
{
#ifdef HAS_ALL_OF_MPI_3
    FREE("file", MPI_File, MPI_File_close, freed_file);
    FREE("window", MPI_Win, MPI_Win_free, freed_window);
#ifdef HAS_SESSIONS
    FREE("session", MPI_Session, MPI_Session_finalize, freed_session);
#endif
    MPI_Message message = freed_message;
    if (wants("message"))
        MPI_Mrecv(data + 255, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    FREE("info", MPI_Info, MPI_Info_free, freed_info);
#endif
    FREE("op", MPI_Op, MPI_Op_free, freed_op);
    FREE("group", MPI_Group, MPI_Group_free, freed_group);
    FREE("datatype", MPI_Datatype, MPI_Type_free, freed_datatype);
}

/* Only these get a Fortran handle: asking for one may make an object easier to find. */
static void say_fortran_handles(void)
{
#ifdef HAS_ALL_OF_MPI_3
#define SAY_FORTRAN(kind, function, variable)                                                      \
    if (wants(kind))                                                                               \
    say("{\"type\":\"fortran\",\"label\":\"%s\",\"value\":%d}\n", kind, (int)function(variable))
    SAY_FORTRAN("datatype", MPI_Type_c2f, some_datatype);
    SAY_FORTRAN("group", MPI_Group_c2f, some_group);
    SAY_FORTRAN("op", MPI_Op_c2f, some_op);
    SAY_FORTRAN("info", MPI_Info_c2f, some_info);
    SAY_FORTRAN("window", MPI_Win_c2f, some_window);
    SAY_FORTRAN("file", MPI_File_c2f, some_file);
    SAY_FORTRAN("message", MPI_Message_c2f, some_message);
#endif
}

int main(int argc, char **argv)
{
    static const struct {
        const char *kind;
        void (*make)(void);
    } kinds[] = {
        {"datatype", make_datatypes}, {"group", make_groups},   {"op", make_ops},
#ifdef HAS_ALL_OF_MPI_3
        {"info", make_infos},         {"window", make_windows}, {"file", make_files},
        {"message", make_messages},
#endif
#ifdef HAS_SESSIONS
        {"session", make_sessions},
#endif
    };
    char path[32];
    MPI_Request last;
    MPI_Init(&argc, &argv);
    left_out = argv + 1;
    MPI_Comm_rank(WORLD, &rank);
    left = (rank + RANKS - 1) % RANKS;
    right = (rank + 1) % RANKS;
    snprintf(path, sizeof path, "answers.%d", rank);
    answers = fopen(path, "w");
    MPI_Comm_group(WORLD, &world);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    for (int i = 0; i < COUNT(kinds); i++)
        if (wants(kinds[i].kind))
            kinds[i].make();
    say_fortran_handles();

    MPI_Irecv(data + 192, 1, column, left, NEVER_SENT, WORLD, &last);
    free_one_of_each();
    fflush(answers);
    puts("ready");
    fflush(stdout);
    MPI_Wait(&last, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
