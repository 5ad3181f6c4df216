/* The command line. */
#ifndef MPIQ_CLI_OPTIONS_H
#define MPIQ_CLI_OPTIONS_H

#include "cli/command.h"

#include <stdio.h>

enum options_result { OPTIONS_RUN, OPTIONS_HELP, OPTIONS_VERSION, OPTIONS_WRONG };

/* Reads the words after argv[0], from which the command's name has been taken out; once only. The
 * invocation borrows them, and needs invocation_deinit whatever the result. */
enum options_result options_parse(const struct command *command, int argc, char **argv,
                                  struct invocation *invocation, struct error *error);
void invocation_deinit(struct invocation *invocation);

/* For take_option: a time such as "0.5", "90s", "5m" or "2h", in seconds. */
bool parse_seconds(const char *option, const char *text, double *seconds, struct error *error);

/* The same, for a time that must be more than 0. */
bool parse_time_limit(const char *option, const char *text, double *seconds, struct error *error);

/* Whether this word is a common option whose value is the next word. */
bool option_wants_value(const char *word);

/* Lists a command's options or, for NULL, all the common ones. */
void options_print_help(FILE *out, const struct command *command);

#endif
