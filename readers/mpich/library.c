/* Where MPICH's library lies. A stripped one exports none of its variables, and a host cannot list
 * sections, so the way leads through the dynamic linker's list and the ELF headers in memory. */
#include "readers/mpich/mpich.h"

#include <string.h>

/* struct r_debug, struct link_map, Elf64_Ehdr and Elf64_Phdr */
enum { DEBUG_MODULES = 8, DEBUG_SIZE = 16 };
enum { MODULE_BIAS = 0, MODULE_NAME = 8, MODULE_DYNAMIC = 16, MODULE_NEXT = 24, MODULE_SIZE = 32 };
enum { HEADER_SEGMENTS = 32, HEADER_SEGMENT_COUNT = 56, HEADER_SIZE = 64 };
enum { SEGMENT_TYPE = 0, SEGMENT_FLAGS = 4, SEGMENT_ADDRESS = 16, SEGMENT_FILE_SIZE = 32 };
enum { SEGMENT_MEMORY_SIZE = 40, SEGMENT_SIZE = 56 };
enum { TYPE_LOAD = 1, TYPE_READ_ONLY_AFTER_RELOCATION = 0x6474e552, FLAG_WRITABLE = 2 };

enum { MAX_MODULES = 4096 };

mqs_taddr_t mpich_function(const struct target *target, const char *name)
{
    const struct host *host = target->host;
    mqs_taddr_t address = 0;
    int result = host->image_callbacks->mqs_find_function_fp(host->image, (char *)name, mqs_lang_c,
                                                             &address);
    return result == mqs_ok ? address : 0;
}

mqs_taddr_t mpich_exported_function(const struct target *target)
{
    return mpich_function(target, "MPII_Comm_get_attr");
}

static enum problem read_segments(struct mpich *mpi, mqs_taddr_t header_address, mqs_taddr_t bias)
{
    struct view header = view_at(mpi->target, header_address, HEADER_SIZE);
    view_require(&header,
                 view_unsigned(&header, 0, 1) == 0x7f && view_unsigned(&header, 1, 1) == 'E');
    int64_t count = (int64_t)view_unsigned(&header, HEADER_SEGMENT_COUNT, 2);
    if (header.error)
        return header.error;
    struct view segments = view_array(
        mpi->target, header_address + view_size(&header, HEADER_SEGMENTS), count, SEGMENT_SIZE);
    mqs_taddr_t start = 0, data_end = 0, end = 0, constant_end = 0;
    for (int64_t at = 0; at < count * SEGMENT_SIZE && !segments.error; at += SEGMENT_SIZE) {
        int type = view_int(&segments, at + SEGMENT_TYPE);
        mqs_taddr_t address = bias + view_pointer(&segments, at + SEGMENT_ADDRESS);
        mqs_taddr_t segment_end = address + view_size(&segments, at + SEGMENT_MEMORY_SIZE);
        if (type == TYPE_READ_ONLY_AFTER_RELOCATION)
            constant_end = segment_end;
        /* A tool that has rewritten the library's search path may have added a small segment. */
        if (type == TYPE_LOAD && (view_int(&segments, at + SEGMENT_FLAGS) & FLAG_WRITABLE) &&
            segment_end - address > end - start &&
            view_size(&segments, at + SEGMENT_FILE_SIZE) < segment_end - address) {
            start = address;
            data_end = address + view_size(&segments, at + SEGMENT_FILE_SIZE);
            end = segment_end;
        }
    }
    if (constant_end > start && constant_end <= data_end)
        start = constant_end;
    start = (start + 7) & ~(mqs_taddr_t)7;
    view_require(&segments, start && start <= data_end && data_end < end);
    mpi->statics = start;
    mpi->data_size = data_end - start;
    mpi->statics_size = end - start;
    return segments.error;
}

static bool is_standard_abi(struct target *target, mqs_taddr_t module_name)
{
    char path[1024];
    target_string(target, module_name, path, sizeof path);
    return strstr(path, "libmpi_abi.so") != NULL;
}

enum problem mpich_find_library(struct mpich *mpi)
{
    struct target *target = mpi->target;
    mqs_taddr_t function = mpich_exported_function(target);
    mqs_taddr_t debug_address = target_symbol(target, "_r_debug");
    if (target->pointer_size != 8 || !debug_address)
        return PROBLEM_UNKNOWN_BUILD;
    struct view debug = view_at(target, debug_address, DEBUG_SIZE);
    mqs_taddr_t address = view_pointer(&debug, DEBUG_MODULES);
    if (!address && !debug.error)
        return PROBLEM_UNINITIALIZED; /* The dynamic linker has not yet run. */

    /* A module's code lies between its start and its dynamic section, unless a tool has moved that
     * section to the front. So the module is the last one that starts below the function. */
    mqs_taddr_t bias = 0, name = 0;
    bool is_executable = true;
    for (int i = 0; address && i < MAX_MODULES; i++) {
        struct view module = view_at(target, address, MODULE_SIZE);
        mqs_taddr_t start = view_pointer(&module, MODULE_BIAS);
        if (module.error)
            return module.error;
        if (start <= function && start >= bias) {
            bias = start;
            name = view_pointer(&module, MODULE_NAME);
            is_executable = i == 0;
            if (start && function < view_pointer(&module, MODULE_DYNAMIC))
                break;
        }
        address = view_pointer(&module, MODULE_NEXT);
    }
    mpi->has_standard_abi = !is_executable && is_standard_abi(target, name);
    mpi->library = is_executable ? 0 : bias;
    mqs_taddr_t header = bias ? bias : target_symbol(target, "__executable_start");
    if (debug.error || !header)
        return debug.error ? debug.error : PROBLEM_UNKNOWN_BUILD;
    return read_segments(mpi, header, bias);
}

struct view mpich_static_data(struct mpich *mpi)
{
    return view_at(mpi->target, mpi->statics, mpi->statics_size);
}

struct view mpich_symbol_or_statics(struct mpich *mpi, const char *symbol, size_t size)
{
    mqs_taddr_t address = target_symbol(mpi->target, symbol);
    if (address - mpi->statics >= mpi->statics_size)
        return mpich_static_data(mpi);
    size_t left = mpi->statics + mpi->statics_size - address;
    return view_at(mpi->target, address, size < left ? size : left);
}

/* Other static data holds handles too, but has no small count of references behind them. These
 * arrays are filled in at run time, and so lie in .bss. */
mqs_taddr_t mpich_find_static(struct mpich *mpi, const char *symbol, uint32_t handle, int size)
{
    enum { MAX_REFERENCES = 1 << 24 };
    struct view area = mpich_symbol_or_statics(mpi, symbol, (size_t)size * ((handle & 0xff) + 1));
    int64_t start = area.address == mpi->statics ? (int64_t)mpi->data_size / 8 * 8 : 0;
    for (int64_t at = start; size && at + size <= (int64_t)area.size && !area.error; at += 8) {
        int references = view_int(&area, at + MPICH_OBJECT_REFERENCES);
        if (view_unsigned(&area, at + MPICH_OBJECT_HANDLE, 4) == handle && references > 0 &&
            references < MAX_REFERENCES)
            return area.address + at;
    }
    return 0;
}
