#include "cli/command.h"

const struct command *const all_commands[COMMAND_COUNT] = {
    &why_command,         &queues_command, &comms_command,        &requests_command,
    &errhandlers_command, &handle_command, &stacks_command,       &jobs_command,
    &snapshot_command,    &run_command,    &check_plugin_command,
};
