/* Made by scripts/derive-mpich-layouts; do not edit. */
#include "readers/mpich/layout.h"

/* clang-format off */
const struct mpich_layout mpich_aarch64_layouts[] = {
    /* MPICH 4.0.2 */
    {.series = 40,
     .pool = {.size = 136, .kind = 36},
     .process = {.world = 64, .attributes = 96},
     .comm = {.size = 880, .context = 72, .receive_context = 74, .rank = 80,
              .local_size = 96, .remote_size = 76, .kind = 120, .name = 124,
              .errhandler = 256, .attributes = 88, .local_group = -1, .remote_group = -1},
     .request = {.size = 272, .comm = 40, .status = 48, .by_kind = 72, .next = 160,
                 .device = 176, .is_local = -1, .partner = -1, .type = -1},
     .message = {.extension = -1},
     .extension = {.status = -1, .sender = -1}},
    {0},
};
/* clang-format on */
