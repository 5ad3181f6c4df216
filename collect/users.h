/* Whose jobs mpiq looks for, and how root takes on the rights of a job's user. */
#ifndef MPIQ_COLLECT_USERS_H
#define MPIQ_COLLECT_USERS_H

#include "support/error.h"

#include <sys/types.h>

/* Zero it for the user who runs mpiq. Under sudo, that is both root and the user who typed it. */
struct user_choice {
    enum { USERS_OWN, USERS_ONE, USERS_ALL } kind;
    uid_t user; /* of USERS_ONE */
};

/* Takes a name or a number. */
bool user_choice_parse(struct user_choice *choice, const char *text, struct error *error);
bool user_is_chosen(struct user_choice choice, uid_t user);

/* The user's name, or else the number. The caller frees it. */
char *user_name(uid_t user);

enum kept_rights { KEEP_NOTHING, KEEP_TRACING };

/* In a child of root's mpiq: takes on the user's ids and groups for good. The signal that the
 * child gets when its parent ends stays as it was. */
bool user_become(uid_t user, enum kept_rights kept, struct error *error);

#endif
