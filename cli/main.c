#include "cli/options.h"

#include <errno.h>
#include <string.h>

static const struct command *command_named(const char *name)
{
    for (int i = 0; i < COMMAND_COUNT; i++) {
        if (all_commands[i] && !strcmp(all_commands[i]->name, name))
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
    for (int i = 0; i < COMMAND_COUNT; i++) {
        if (all_commands[i])
            printf("  %-14s%s\n", all_commands[i]->name, all_commands[i]->summary);
    }
    puts("\nOptions (without a target, your only MPI job here):");
    options_print_help(stdout, ~0U);
    puts("\nExit status: 0 done, 1 failed, 2 usage, 3 deadlock, 4 some ranks could not be read.\n"
         "More: `mpiq COMMAND --help`, `man mpiq`.");
}

static void print_help(const struct command *command)
{
    printf("Usage: mpiq %s [OPTION...]%s%s\n%s\n\n%s", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "", command->summary,
           command->help ? command->help : "");
    options_print_help(stdout, command->takes);
}

static int run(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "help"))
        argv[1] = "--help";
    const struct command *named = take_command(&argc, argv);
    if (!named && argc > 1 && argv[1][0] != '-') {
        complain("there is no command \"%.60s\". `mpiq --help` lists the commands, and the options "
                 "that name a job.",
                 argv[1]);
        return STATUS_USAGE;
    }
    static const struct command none = {.name = "why"};
    const struct command *command = named ? named : all_commands[0] ? all_commands[0] : &none;

    struct invocation invocation;
    struct error error;
    int status = STATUS_DONE;
    switch (options_parse(command, argc, argv, &invocation, &error)) {
    case OPTIONS_RUN:
        status = command->run ? command->run(&invocation) : STATUS_FAILED;
        break;
    case OPTIONS_HELP:
        named ? print_help(named) : print_overview();
        break;
    case OPTIONS_VERSION:
        puts(PACKAGE_STRING);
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
