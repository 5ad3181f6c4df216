/* A command of mpiq. Each is a `const struct command NAME_command` in a file of its own, listed in
 * cli/main.c. */
#ifndef MPIQ_CLI_COMMAND_H
#define MPIQ_CLI_COMMAND_H

#include "collect/collect.h"
#include "support/json_writer.h"

enum status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_DEADLOCK = 3, /* beats STATUS_PARTIAL */
    STATUS_PARTIAL = 4,  /* done, but some ranks could not be read */
};

enum output_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_DOT, FORMAT_HTML };

/* The groups of common options that a command takes. */
enum {
    TAKES_PROCESSES = 1 << 0, /* --launcher, --pid, --core, --exe, --sysroot, --ranks */
    TAKES_RECORDS = 1 << 1,   /* --snapshot, --slurm, --hosts */
    TAKES_PLUGIN = 1 << 2,    /* --plugin, --rank-timeout */
    TAKES_INTERVAL = 1 << 3,  /* --interval */
    TAKES_FORMAT = 1 << 4,    /* --format text|json, --all */
    TAKES_PICTURES = 1 << 5,  /* --format dot|html too */
    TAKES_SAMPLES = 1 << 6,   /* --samples */
    TAKES_USER = 1 << 7,      /* --user */
    TAKES_ANY_TARGET = TAKES_PROCESSES | TAKES_USER | TAKES_RECORDS | TAKES_PLUGIN,
};

struct invocation {
    struct job_choice job;
    const char *user; /* the value of --user, from which job.users is set */
    enum output_format format;
    bool all;    /* cut no list short */
    int samples; /* 0 if not given */
    bool shares_sets;
    VECTOR_OF(char *) operands; /* items[count] is NULL */
};

/* One table feeds the parser and --help, from which bash completion reads. */
struct command_option {
    const char *name;
    const char *value; /* what its value is called, such as "FILE"; NULL if it takes none */
    const char *help;  /* NULL for an option that only mpiq itself gives */
    int key;           /* for take_option: a letter, which is the short form too, or 1 to 31 */
};

struct command {
    const char *name;
    const char *operands; /* for the usage line, such as "KIND VALUE"; may be NULL */
    const char *summary;  /* one line for `mpiq --help` */
    unsigned takes;
    size_t operand_count; /* exactly this many, unless one of the next three is set */
    /* For a command that takes one operand or none: tells it from the name of a file. Or NULL. */
    bool (*is_optional_operand)(const char *word);
    bool takes_any_operands;
    bool runs_program; /* takes one operand or more, and options end at the first */
    int usage_status;  /* in place of STATUS_USAGE, if not 0 */

    /* Ended by a zeroed entry, or NULL. take_option's failure is a usage error. */
    const struct command_option *own_options;
    bool (*take_option)(int key, const char *value, struct error *error);

    /* Gives the exit status. Standard output is flushed and checked afterwards. */
    int (*run)(const struct invocation *invocation);
};

extern const struct command why_command, queues_command, comms_command, requests_command,
    errhandlers_command, objects_command, handle_command, print_command, stacks_command,
    jobs_command, snapshot_command, run_command, check_plugin_command;

/* Prints "mpiq: MESSAGE" on standard error, with control characters escaped, and gives
 * STATUS_FAILED. */
int complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A request for these parts of each record, which warns the user and finds mpiq's own plugin. */
struct collect_request request_for_parts(unsigned parts);

/* STATUS_DONE, or STATUS_PARTIAL if some ranks are unread or absent. */
int status_of_totals(const struct collect_totals *totals);

/* Begin and end a line of standard output that is a JSON object of this `type`. */
struct json_writer *begin_json_document(const char *type);
void end_json_document(struct json_writer *writer);

/* Whether standard output is a terminal whose user has not turned colour off. */
bool wants_colour(void);

/* The absolute path of an installed file such as "lib/mpiq/libmpiq_dll.so", found from this
 * executable's own place. The caller frees it. */
char *installed_path(const char *relative);
char *own_plugin_path(void);

#endif
