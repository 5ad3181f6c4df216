#include "mpi_functions/argument_positions.h"

#include "support/memory.h"

#include <string.h>

static const struct {
    const char *name;
    struct argument_positions positions;
} rows[] = {
#define ONE(...)
#define TWO(...)
#define UNWRAPPED(...)
#define LOCAL_FAMILY(...)
#define ARGUMENTS(function, ...) {"MPI_" #function, {__VA_ARGS__}},
#include "mpi_functions/table.h"
};

bool argument_positions_of(const char *name, struct argument_positions *positions)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        size_t length = strlen(rows[i].name);
        if (strncmp(name, rows[i].name, length) != 0)
            continue;
        bool is_large = !strcmp(name + length, "_c");
        if (is_large || !name[length]) {
            *positions = rows[i].positions;
            positions->has_large_counts = is_large;
            return true;
        }
    }
    return false;
}
