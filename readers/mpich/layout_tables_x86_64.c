/* Made by scripts/derive-mpich-layouts; do not edit. */
#include "readers/mpich/layout.h"

/* clang-format off */
const struct mpich_layout mpich_x86_64_layouts[] = {
    /* MPICH 4.0.2 */
    {.series = 40,
     .pool = {.size = 136, .kind = 36},
     .process = {.world = 64, .attributes = 96},
     .comm = {.size = 872, .context = 64, .receive_context = 66, .rank = 72,
              .local_size = 88, .remote_size = 68, .kind = 112, .name = 116,
              .errhandler = 248, .attributes = 80, .local_group = -1, .remote_group = -1},
     .request = {.size = 272, .comm = 40, .status = 48, .by_kind = 72, .next = 160,
                 .device = 176, .is_local = -1, .partner = -1, .type = -1},
     .message = {.extension = -1},
     .extension = {.status = -1, .sender = -1}},
    /* MPICH 4.1.2 */
    {.series = 41,
     .pool = {.size = 136, .kind = 36},
     .process = {.world = 64, .attributes = 96},
     .comm = {.size = 1712, .context = 64, .receive_context = 66, .rank = 72,
              .local_size = 88, .remote_size = 68, .kind = 112, .name = 116,
              .errhandler = 248, .attributes = 80, .local_group = -1, .remote_group = -1},
     .request = {.size = 456, .comm = 32, .status = 40, .by_kind = 64, .next = 152,
                 .device = 200, .is_local = 176, .partner = 184, .type = 192},
     .message = {.extension = 408},
     .extension = {.status = 232, .sender = 24}},
    /* MPICH 4.2.3 */
    {.series = 42,
     .pool = {.size = 136, .kind = 36},
     .process = {.world = 72, .attributes = 104},
     .comm = {.size = 1792, .context = 64, .receive_context = 66, .rank = 72,
              .local_size = 88, .remote_size = 68, .kind = 112, .name = 116,
              .errhandler = 248, .attributes = 80, .local_group = -1, .remote_group = -1},
     .request = {.size = 512, .comm = 32, .status = 40, .by_kind = 64, .next = 152,
                 .device = 256, .is_local = 232, .partner = 240, .type = 248},
     .message = {.extension = 464},
     .extension = {.status = 232, .sender = 24}},
    /* MPICH 4.3.2 */
    {.series = 43,
     .pool = {.size = 136, .kind = 40},
     .process = {.world = 72, .attributes = 104},
     .comm = {.size = 1912, .context = 64, .receive_context = 66, .rank = 72,
              .local_size = 88, .remote_size = 68, .kind = 112, .name = 116,
              .errhandler = 248, .attributes = 80, .local_group = -1, .remote_group = -1},
     .request = {.size = 496, .comm = 32, .status = 40, .by_kind = 64, .next = 152,
                 .device = 256, .is_local = 232, .partner = 240, .type = 248},
     .message = {.extension = 448},
     .extension = {.status = 232, .sender = 24}},
    /* MPICH 5.0.2 */
    {.series = 50,
     .pool = {.size = 128, .kind = 40},
     .process = {.world = 72, .attributes = 96},
     .comm = {.size = 1832, .context = 12, .receive_context = 16, .rank = 20,
              .local_size = 24, .remote_size = 180, .kind = 40, .name = 200,
              .errhandler = 336, .attributes = 344, .local_group = 32, .remote_group = 184},
     .request = {.size = 520, .comm = 32, .status = 40, .by_kind = 64, .next = 152,
                 .device = 256, .is_local = 232, .partner = 240, .type = 248},
     .message = {.extension = 456},
     .extension = {.status = 232, .sender = 24}},
    {0},
};
/* clang-format on */
