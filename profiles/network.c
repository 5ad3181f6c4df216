/* What MPIs are built on: UCX, libfabric, the networks' own libraries and the process managers'. */
#include "profiles/runtimes.h"

const struct profile network_profile = {
    .kind = MODULE_TRANSPORT,
    .libraries = NAMES("libuc[cmpst].so*", "libuc[cmst]_*", "libfabric*", "lib*-fi.so*", "libpmi*",
                       "libprrte*", "libpsm*", "libinfinipath*", "libibverbs*", "librdmacm*",
                       "libmlx[45]*", "libefa*", "libcxi*", "libxpmem*", "libhcoll*", "libsharp*",
                       "libportals*", "libugni*"),
    .internal_prefixes = NAMES("ucp_", "uct_", "ucs_", "ofi_", "pmix_"),
};
