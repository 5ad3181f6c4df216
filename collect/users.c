#include "collect/users.h"

#include "support/memory.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool parse_number(const char *text, uid_t *user)
{
    if (!text || !*text || strlen(text) > 10 || text[strspn(text, "0123456789")])
        return false;
    unsigned long long number = strtoull(text, NULL, 10);
    *user = (uid_t)number;
    return number < (uid_t)-1;
}

bool user_choice_parse(struct user_choice *choice, const char *text, struct error *error)
{
    const struct passwd *entry = getpwnam(text);
    *choice = (struct user_choice){USERS_ONE, entry ? entry->pw_uid : 0};
    return entry || parse_number(text, &choice->user) ||
           fail(error, "--user: there is no user \"%.60s\" on this host", text);
}

bool user_is_chosen(struct user_choice choice, uid_t user)
{
    if (choice.kind != USERS_OWN)
        return choice.kind == USERS_ALL || user == choice.user;
    uid_t invoking;
    return user == geteuid() ||
           (geteuid() == 0 && parse_number(getenv("SUDO_UID"), &invoking) && user == invoking);
}

char *user_name(uid_t user)
{
    const struct passwd *entry = getpwuid(user);
    return entry ? xstrdup(entry->pw_name) : xasprintf("%u", user);
}

static bool set_capabilities(uint32_t bits)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {{.effective = bits, .permitted = bits}};
    return syscall(SYS_capset, &header, sets) == 0;
}

bool user_become(uid_t user, enum kept_rights kept, struct error *error)
{
    const gid_t no_group = 65534;
    const struct passwd *entry = getpwuid(user);
    gid_t group = entry ? entry->pw_gid : no_group;
    int farewell = 0;
    pid_t parent = getppid();
    prctl(PR_GET_PDEATHSIG, &farewell);
    prctl(PR_SET_KEEPCAPS, kept == KEEP_TRACING);
    /* In a container, even root may lack the right to trace. */
    bool done =
        (entry ? initgroups(entry->pw_name, group) : setgroups(0, NULL)) == 0 &&
        setresgid(group, group, group) == 0 && setresuid(user, user, user) == 0 &&
        ((kept == KEEP_TRACING && set_capabilities(1U << CAP_SYS_PTRACE)) || set_capabilities(0));
    if (!done)
        return fail(error, "cannot take on the rights of user %u: %s. Run mpiq as that user", user,
                    strerror(errno));
    /* The kernel forgets that signal when the ids change. */
    prctl(PR_SET_PDEATHSIG, farewell);
    if (getppid() != parent)
        _exit(1);
    return true;
}
