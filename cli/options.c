#include "cli/options.h"

#include "support/duration.h"
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum common_option {
    OPTION_LAUNCHER,
    OPTION_PID,
    OPTION_CORE,
    OPTION_SNAPSHOT,
    OPTION_SLURM,
    OPTION_HOSTS,
    OPTION_JOB,
    OPTION_USER,
    OPTION_EXE,
    OPTION_SYSROOT,
    OPTION_RANKS,
    OPTION_FORMAT,
    OPTION_ALL,
    OPTION_SHARED_SETS,
    OPTION_PLUGIN,
    OPTION_INTERVAL,
    OPTION_SAMPLES,
    OPTION_RANK_TIMEOUT,
    OPTION_NODE_TIMEOUT,
    OPTION_HELP,
    OPTION_VERSION,
    COMMON_OPTION_COUNT,
};

/* getopt_long gives FIRST_COMMON + the option. */
enum { FIRST_COMMON = 256, EVERY_COMMAND = -1 };

static const struct {
    const char *name, *value;
    unsigned group;
    const char *help;
} common[COMMON_OPTION_COUNT] = {
    [OPTION_LAUNCHER] = {"launcher", "PID", TAKES_PROCESSES,
                         "the job that this mpirun, mpiexec or srun started"},
    [OPTION_PID] = {"pid", "PID[,PID...]", TAKES_PROCESSES, "these processes"},
    [OPTION_CORE] = {"core", "FILE...", TAKES_PROCESSES, "core files, one for each rank"},
    [OPTION_SNAPSHOT] = {"snapshot", "FILE...", TAKES_RECORDS,
                         "files from `mpiq snapshot`; - is standard input"},
    [OPTION_SLURM] = {"slurm", "JOBID[.STEP]", TAKES_RECORDS, "a Slurm job, on all its nodes"},
    [OPTION_HOSTS] = {"hosts", "NODESET", TAKES_RECORDS, "your job on these hosts, through clush"},
    [OPTION_JOB] = {"job", "ID", TAKES_PROCESSES, "of several jobs, this one (see `mpiq jobs`)"},
    [OPTION_USER] = {"user", "NAME", TAKES_USER, "as root: this user's job, not your own"},
    [OPTION_EXE] = {"exe", "FILE", TAKES_PROCESSES, "with --core: the program, if it has moved"},
    [OPTION_SYSROOT] = {"sysroot", "DIR", TAKES_PROCESSES,
                        "with --core: look for the job's files under DIR"},
    [OPTION_RANKS] = {"ranks", "LIST", TAKES_PROCESSES, "only these ranks, such as 0-3,7"},
    [OPTION_FORMAT] = {"format", "FORMAT", TAKES_FORMAT,
                       "text or json; `why` has dot and html too"},
    [OPTION_ALL] = {"all", NULL, TAKES_FORMAT, "cut no list short"},
    [OPTION_SHARED_SETS] = {"shared-sets", NULL, TAKES_PICTURES,
                            "in JSON, write each long set of ranks only once"},
    [OPTION_PLUGIN] = {"plugin", "PATH", TAKES_PLUGIN,
                       "another plugin; `target` is the one the job names"},
    [OPTION_INTERVAL] = {"interval", "TIME", TAKES_INTERVAL,
                         "the pause between two looks (default 0.3s)"},
    [OPTION_SAMPLES] = {"samples", "N", TAKES_SAMPLES, "look N times, and say what changed"},
    [OPTION_RANK_TIMEOUT] = {"rank-timeout", "TIME", TAKES_PLUGIN,
                             "give up on a rank after this long (default 20s)"},
    [OPTION_NODE_TIMEOUT] = {"node-timeout", "TIME", TAKES_RECORDS,
                             "give up on a silent host (default 30s)"},
    [OPTION_HELP] = {"help", NULL, EVERY_COMMAND, "show this help"},
    [OPTION_VERSION] = {"version", NULL, EVERY_COMMAND, "show mpiq's version"},
};

static const enum job_source source_of[] = {
    [OPTION_LAUNCHER] = JOB_LAUNCHER,  [OPTION_PID] = JOB_PIDS,    [OPTION_CORE] = JOB_CORES,
    [OPTION_SNAPSHOT] = JOB_SNAPSHOTS, [OPTION_SLURM] = JOB_SLURM, [OPTION_HOSTS] = JOB_HOSTS,
};

static bool is_taken(enum common_option option, unsigned groups)
{
    return common[option].group == (unsigned)EVERY_COMMAND || (common[option].group & groups);
}

static void print_option(FILE *out, const struct command_option *option)
{
    const int help_column = 24;
    int width = isalpha(option->key) ? fprintf(out, "  -%c, ", option->key) : fprintf(out, "  ");
    width += fprintf(out, "--%s %s", option->name, option->value ? option->value : "");
    fprintf(out, "%*s%s\n", width < help_column ? help_column - width : 1, "", option->help);
}

void options_print_help(FILE *out, const struct command *command)
{
    const struct command_option *own = command ? command->own_options : NULL;
    for (; own && own->name; own++) {
        if (own->help)
            print_option(out, own);
    }
    for (int i = 0; i < COMMON_OPTION_COUNT; i++) {
        if (!command || is_taken(i, command->takes))
            print_option(out, &(struct command_option){common[i].name, common[i].value,
                                                       common[i].help, i == OPTION_HELP ? 'h' : 0});
    }
}

bool option_wants_value(const char *word)
{
    for (int i = 0; i < COMMON_OPTION_COUNT; i++) {
        if (!strncmp(word, "--", 2) && !strcmp(word + 2, common[i].name))
            return common[i].value;
    }
    return false;
}

bool parse_seconds(const char *option, const char *text, double *seconds, struct error *error)
{
    return duration_parse(text, seconds) ||
           fail(error, "%s: \"%.60s\" is not a time such as 0.5, 90s, 1m30s or 01:00:00", option,
                text);
}

bool parse_time_limit(const char *option, const char *text, double *seconds, struct error *error)
{
    return parse_seconds(option, text, seconds, error) &&
           (*seconds > 0 || fail(error, "%s must be more than 0", option));
}

/* Blanks separate pids too, so that "$(pgrep app)" works. */
static bool take_pids(struct job_choice *job, const char *option, const char *text,
                      struct error *error)
{
    static const char separators[] = ", \t\r\n";
    char *rest = (char *)text + strspn(text, separators);
    do {
        long pid = isdigit((unsigned char)*rest) ? strtol(rest, &rest, 10) : 0;
        if (pid <= 0 || pid > INT_MAX || !strchr(separators, *rest))
            return fail(error, "%s: \"%.60s\" is not a process id", option, text);
        *vector_append(&job->pids) = (pid_t)pid;
        rest += strspn(rest, separators);
    } while (*rest);
    return true;
}

static bool take_format(const struct command *command, const char *text,
                        struct invocation *invocation, struct error *error)
{
    static const struct {
        const char *name;
        enum output_format format;
        bool is_picture;
    } formats[] = {{"text", FORMAT_TEXT, false},
                   {"json", FORMAT_JSON, false},
                   {"dot", FORMAT_DOT, true},
                   {"html", FORMAT_HTML, true}};
    bool pictures = command->takes & TAKES_PICTURES;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!strcasecmp(text, formats[i].name) && (pictures || !formats[i].is_picture)) {
            invocation->format = formats[i].format;
            return true;
        }
    }
    return fail(error, "--format: `mpiq %s` writes %s, not \"%.60s\"", command->name,
                pictures ? "text, json, dot or html" : "text or json", text);
}

static bool take_samples(const char *text, struct invocation *invocation, struct error *error)
{
    enum { SAMPLES_LIMIT = 1000 };
    char *end;
    long count = strtol(text, &end, 10);
    if (end[strspn(end, " \t\r\n")] || count < 1 || count > SAMPLES_LIMIT)
        return fail(error, "--samples: \"%.60s\" is not a number from 1 to %d", text,
                    SAMPLES_LIMIT);
    invocation->samples = (int)count;
    return true;
}

static bool take_source(struct job_choice *job, enum common_option option, char *value,
                        struct error *error)
{
    bool repeatable = option == OPTION_PID || option == OPTION_CORE || option == OPTION_SNAPSHOT;
    if (job->source != JOB_ONLY && (job->source != source_of[option] || !repeatable))
        return fail(error, "--%s: a target has been given already; choose one",
                    common[option].name);
    job->source = source_of[option];
    switch (option) {
    case OPTION_LAUNCHER:
        if (!take_pids(job, "--launcher", value, error))
            return false;
        job->launcher = job->pids.items[0];
        return job->pids.count == 1 || fail(error, "--launcher takes one process id");
    case OPTION_PID:
        return take_pids(job, "--pid", value, error);
    case OPTION_CORE:
    case OPTION_SNAPSHOT:
        *vector_append(&job->files) = value;
        return true;
    default:
        job->cluster = value;
        return true;
    }
}

static bool take_common(const struct command *command, enum common_option option, char *value,
                        struct invocation *invocation, struct error *error)
{
    struct job_choice *job = &invocation->job;
    if (!is_taken(option, command->takes))
        return fail(error, "`mpiq %s` does not take --%s", command->name, common[option].name);
    if (common[option].value && !value[strspn(value, " \t")])
        return fail(error, "--%s needs a value: %s", common[option].name, common[option].value);
    switch (option) {
    case OPTION_JOB:
        job->job = value;
        return true;
    case OPTION_USER:
        invocation->user = value;
        return true;
    case OPTION_EXE:
        job->executable = value;
        return true;
    case OPTION_SYSROOT:
        job->sysroot = value;
        return true;
    case OPTION_RANKS:
        if (job->ranks.count)
            return fail(error, "--ranks is given twice; give one list, such as 0-3,7");
        return rank_set_parse(&job->ranks, value, error) ||
               fail(error, "--ranks: %s", error->message);
    case OPTION_FORMAT:
        return take_format(command, value, invocation, error);
    case OPTION_ALL:
        invocation->all = true;
        return true;
    case OPTION_SHARED_SETS:
        invocation->shares_sets = true;
        return true;
    case OPTION_PLUGIN:
        job->plugin = value;
        return true;
    case OPTION_INTERVAL:
        return parse_seconds("--interval", value, &job->interval, error);
    case OPTION_SAMPLES:
        return take_samples(value, invocation, error);
    case OPTION_RANK_TIMEOUT:
        return parse_time_limit("--rank-timeout", value, &job->rank_timeout, error);
    case OPTION_NODE_TIMEOUT:
        return parse_time_limit("--node-timeout", value, &job->node_timeout, error);
    default:
        return take_source(job, option, value, error);
    }
}

/* After --core, --snapshot or --pid, plain words add to its list. */
static bool take_word(int after, char *word, struct invocation *invocation, struct error *error)
{
    int option = after - FIRST_COMMON;
    if (option == OPTION_CORE || option == OPTION_SNAPSHOT ||
        (option == OPTION_PID && isdigit((unsigned char)*word) && !invocation->operands.count))
        return take_source(&invocation->job, option, word, error);
    *vector_append(&invocation->operands) = word;
    return true;
}

/* In `print --core FILE... NAME...`, the names are the last words that are no files. */
static void take_operands_from_files(struct invocation *invocation)
{
    struct job_choice *job = &invocation->job;
    size_t kept = job->files.count;
    while (kept > 1 && strcmp(job->files.items[kept - 1], "-") != 0 &&
           access(job->files.items[kept - 1], F_OK) != 0)
        kept--;
    for (size_t i = kept; i < job->files.count; i++)
        *vector_append(&invocation->operands) = job->files.items[i];
    job->files.count = kept;
}

static bool check_whole(const struct command *command, struct invocation *invocation,
                        struct error *error)
{
    struct job_choice *job = &invocation->job;
    /* In `handle --core FILE comm X`, the last words were operands after all. */
    if (invocation->operands.count < command->operand_count) {
        size_t missing = command->operand_count - invocation->operands.count;
        if (job->files.count > missing) {
            job->files.count -= missing;
            for (size_t i = 0; i < missing; i++)
                *vector_append(&invocation->operands) = job->files.items[job->files.count + i];
        }
    }
    if (command->takes_any_operands)
        take_operands_from_files(invocation);
    if (command->is_optional_operand && !invocation->operands.count && job->files.count > 1 &&
        command->is_optional_operand(job->files.items[job->files.count - 1]))
        *vector_append(&invocation->operands) = job->files.items[--job->files.count];
    size_t count = invocation->operands.count,
           most = command->operand_count + !!command->is_optional_operand;
    *vector_append(&invocation->operands) = NULL;
    invocation->operands.count = count;

    if (command->runs_program ? count == 0 : count < command->operand_count)
        return fail(error, "`mpiq %s` needs %s", command->name, command->operands);
    if (!command->runs_program && !command->takes_any_operands && count > most)
        return fail(error, "`mpiq %s` does not take \"%.200s\"%s", command->name,
                    invocation->operands.items[most],
                    command->takes & TAKES_PROCESSES
                        ? ". A target follows an option, such as --pid, --core or --snapshot"
                        : "");
    if (invocation->user && job->source != JOB_ONLY && job->source != JOB_HOSTS)
        return fail(error, "--user goes with --hosts, or with no target: any other names its job");
    if (invocation->user && !user_choice_parse(&job->users, invocation->user, error))
        return false;
    if ((job->executable || job->sysroot) && job->source != JOB_CORES)
        return fail(error, "--exe and --sysroot go with --core");
    if (invocation->samples > 1 && (job->source == JOB_SNAPSHOTS || job->source == JOB_CORES))
        return fail(error, "--samples needs a live job: a snapshot or a core does not change");
    if (job->plugin && job->source == JOB_SNAPSHOTS)
        return fail(error, "--plugin does not go with --snapshot, whose ranks are already read");
    if (job->plugin && job->source == JOB_CORES && !strcmp(job->plugin, "target"))
        return fail(error, "--plugin target would run code that a core file names. If you trust "
                           "that plugin, give its path: --plugin PATH");
    return true;
}

struct option_table {
    VECTOR_OF(struct option) options;
    char letters[64];
};

static void option_table_init(struct option_table *table, const struct command *command)
{
    *table = (struct option_table){0};
    char *letter = stpcpy(table->letters, command->runs_program ? "+:h" : "-:h");
    for (const struct command_option *own = command->own_options; own && own->name; own++) {
        *vector_append(&table->options) =
            (struct option){own->name, own->value != NULL, NULL, own->key};
        if (isalpha(own->key)) {
            *letter++ = (char)own->key;
            if (own->value)
                *letter++ = ':';
        }
    }
    for (int i = 0; i < COMMON_OPTION_COUNT; i++)
        *vector_append(&table->options) =
            (struct option){common[i].name, common[i].value != NULL, NULL, FIRST_COMMON + i};
    *vector_append(&table->options) = (struct option){0};
}

/* getopt_long leaves in optopt an unknown letter, the key of a known option, or 0. */
static bool fail_on_unknown(const struct command *command, const char *word, struct error *error)
{
    if (!optopt)
        return fail(error, "`mpiq %s` has no option %.60s", command->name, word);
    if (optopt >= FIRST_COMMON || (optopt > 0 && optopt < ' '))
        return fail(error, "%.*s takes no value", (int)strcspn(word, "="), word);
    return fail(error, "`mpiq %s` has no option -%c", command->name, optopt);
}

static enum options_result take_all(const struct command *command, const struct option_table *table,
                                    int argc, char **argv, struct invocation *invocation,
                                    struct error *error)
{
    for (int previous = 0;;) {
        /* MPICH's handles are negative, and no option is a digit. */
        const char *next = optind < argc && command->operand_count ? argv[optind] : "";
        if (next[0] == '-' && isdigit((unsigned char)next[1])) {
            if (!take_word(previous, argv[optind++], invocation, error))
                return OPTIONS_WRONG;
            continue;
        }
        int index = -1;
        int key = getopt_long(argc, argv, table->letters, table->options.items, &index);
        bool is_word = key == 1 && index < 0, taken;
        if (key == -1)
            break;
        if (key == 'h' || key == FIRST_COMMON + OPTION_HELP)
            return OPTIONS_HELP;
        if (key == FIRST_COMMON + OPTION_VERSION)
            return OPTIONS_VERSION;
        if (key == ':')
            taken = fail(error, "%.60s needs a value", argv[optind - 1]);
        else if (key == '?')
            taken = fail_on_unknown(command, argv[optind - 1], error);
        else if (is_word)
            taken = take_word(previous, optarg, invocation, error);
        else if (key >= FIRST_COMMON)
            taken = take_common(command, key - FIRST_COMMON, optarg, invocation, error);
        else
            taken = command->take_option(key, optarg, error);
        if (!taken)
            return OPTIONS_WRONG;
        if (!is_word)
            previous = key;
    }
    while (optind < argc)
        *vector_append(&invocation->operands) = argv[optind++];
    return check_whole(command, invocation, error) ? OPTIONS_RUN : OPTIONS_WRONG;
}

enum options_result options_parse(const struct command *command, int argc, char **argv,
                                  struct invocation *invocation, struct error *error)
{
    *invocation =
        (struct invocation){.job = {.interval = 0.3, .rank_timeout = 20, .node_timeout = 30}};
    struct option_table table;
    option_table_init(&table, command);
    enum options_result result = take_all(command, &table, argc, argv, invocation, error);
    free(table.options.items);
    return result;
}

void invocation_deinit(struct invocation *invocation)
{
    free(invocation->job.pids.items);
    free(invocation->job.files.items);
    rank_set_deinit(&invocation->job.ranks);
    free(invocation->operands.items);
}
