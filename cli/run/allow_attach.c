/* A library that a user preloads so that mpiq may read their job where Yama's ptrace_scope is 1.
 * It lifts only Yama's rule that a tracer be an ancestor. The kernel's own rule still holds: the
 * tracer must belong to the same user. */
#include <sys/prctl.h>

/* Without Yama the call fails, and there is nothing to lift. */
__attribute__((constructor)) static void allow_attach(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
}
