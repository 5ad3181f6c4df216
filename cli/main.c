#include "cli/options.h"
#include "snapshot/kinds.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const struct command *const all_commands[] = {
    &why_command,          &queues_command,  &comms_command,    &requests_command,
    &errhandlers_command,  &objects_command, &handle_command,   &print_command,
    &stacks_command,       &jobs_command,    &snapshot_command, &run_command,
    &check_plugin_command,
};

static const struct command *command_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(all_commands); i++) {
        if (!strcmp(all_commands[i]->name, name))
            return all_commands[i];
    }
    return NULL;
}

/* Takes the command's name out of the words. Options may come before it. */
static const struct command *take_command(int *argc, char **argv)
{
    for (int i = 1; i < *argc && strcmp(argv[i], "--"); i++) {
        const struct command *command = command_named(argv[i]);
        if (command) {
            memmove(&argv[i], &argv[i + 1], ((*argc)-- - i) * sizeof *argv);
            return command;
        }
        if (i == 1 && argv[i][0] != '-')
            break;
        i += option_wants_value(argv[i]);
    }
    return NULL;
}

static void print_overview(void)
{
    puts("Usage: mpiq [COMMAND] [OPTION...]\n"
         "Shows which rank of an MPI job waits for what, and why. The job goes on unharmed.\n\n"
         "Commands (without one, `why`):");
    for (size_t i = 0; i < COUNT_OF(all_commands); i++)
        printf("  %-14s%s\n", all_commands[i]->name, all_commands[i]->summary);
    puts("\nOptions (without a target, your only MPI job here):");
    options_print_help(stdout, NULL);
    puts("\nExit status: 0 done, 1 failed, 2 usage, 3 deadlock, 4 some ranks could not be read.\n"
         "More: `mpiq COMMAND --help`, `man mpiq`.");
}

static void print_help(const struct command *command)
{
    printf("Usage: mpiq %s [OPTION...]%s%s\n%s\n\n", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "", command->summary);
    if (command->operands && strstr(command->operands, "KIND"))
        printf("KIND is one of:\n%s.\n\n", handle_kind_words());
    options_print_help(stdout, command);
}

/* For a first word that is no command. */
static const char *advice_on_stray(const char *word)
{
    if (*word && !word[strspn(word, "0123456789,.")])
        return "A number follows --pid, --launcher or --slurm.";
    if (strstr(word, "mpirun") || strstr(word, "mpiexec") || !strcmp(word, "srun"))
        return "To start a job and watch it: mpiq run -- LAUNCHER ARGUMENT...";
    if (access(word, F_OK) == 0)
        return "A file follows --snapshot or --core.";
    return "`mpiq --help` lists the commands, and the options that name a job.";
}

static int run(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "help"))
        argv[1] = "--help";
    const struct command *named = take_command(&argc, argv);
    if (!named && argc > 1 && argv[1][0] != '-') {
        complain("there is no command \"%.60s\". %s", argv[1], advice_on_stray(argv[1]));
        return STATUS_USAGE;
    }
    const struct command *command = named ? named : &why_command;

    struct invocation invocation;
    struct error error;
    int status = STATUS_DONE;
    switch (options_parse(command, argc, argv, &invocation, &error)) {
    case OPTIONS_RUN:
        status = command->run(&invocation);
        break;
    case OPTIONS_HELP:
        named ? print_help(named) : print_overview();
        break;
    case OPTIONS_VERSION:
        puts("mpiq " PACKAGE_VERSION);
        break;
    case OPTIONS_WRONG:
        complain("%s.\nSee `mpiq %s --help`.", error.message, command->name);
        status = command->usage_status ? command->usage_status : STATUS_USAGE;
        break;
    }
    invocation_deinit(&invocation);
    return status;
}

int main(int argc, char **argv)
{
    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write to standard output: %s", strerror(errno));
    return status;
}
