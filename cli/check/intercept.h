/* Stands between the plugin and the host, to count its calls and to make them fail. */
#ifndef MPIQ_CLI_CHECK_INTERCEPT_H
#define MPIQ_CLI_CHECK_INTERCEPT_H

#include "cli/check/conduct.h"

/* Before plugin_load. */
void intercept_callbacks(void);
/* Notices the library's own calls of malloc and its relatives. */
void intercept_allocators(void *library);

/* Begins a pass in which the call with this number, counting from 1, fails; 0 for none. */
void intercept_begin_pass(struct pass *pass, enum callback failing, uint64_t number);
/* Notes what the pass has leaked. */
void intercept_end_pass(void);

#endif
