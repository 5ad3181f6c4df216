/* A directory is given as the length of the part of a path that names it, without the last slash.
 */
#include "debugger_shim/stacks/projects.h"

#include "support/memory.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { DEPTH_LIMIT = 32 };

static const char *const root_markers[] = {".git",    ".hg",         "LICENSE",     "LICENSE.md",
                                           "COPYING", "LICENSE.txt", "LICENSE.rst", NULL};
static const char *const build_files[] = {"CMakeLists.txt", "Makefile",   "Makefile.am",
                                          "meson.build",    "SConstruct", NULL};

char *path_normalized(const char *path)
{
    char *result = xcalloc(strlen(path) + 2, 1), *end = result;
    char *fixed = result; /* no ".." removes what is before this */
    bool is_absolute = *path == '/';
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        bool is_parent = length == 2 && !strncmp(path, "..", 2);
        if (length == 0 || (length == 1 && *path == '.'))
            continue;
        if (is_parent && end > fixed) {
            while (end > fixed && *--end != '/')
                ;
            continue;
        }
        if (is_absolute || end > result)
            *end++ = '/';
        end = mempcpy(end, path, length);
        fixed = is_parent ? end : fixed;
    }
    *end = '\0';
    return result;
}

static size_t parent_of(const char *path, size_t length)
{
    while (length > 0 && path[--length] != '/')
        ;
    return length;
}

static size_t directory_of(const char *path)
{
    return parent_of(path, strlen(path));
}

static bool is_named(const char *path, size_t directory, const char *name)
{
    size_t length = strlen(name);
    return directory > length && path[directory - length - 1] == '/' &&
           !strncmp(path + directory - length, name, length);
}

static bool contains(const char *path, size_t directory, const char *other)
{
    return !strncmp(path, other, directory + 1);
}

static bool has_entry(const char *path, size_t directory, const char *name)
{
    char entry[PATH_MAX];
    return *path == '/' &&
           snprintf(entry, sizeof entry, "%.*s/%s", (int)directory, path, name) < PATH_MAX &&
           access(entry, F_OK) == 0;
}

static bool has_any(const char *path, size_t directory, const char *const *names)
{
    while (*names && !has_entry(path, directory, *names))
        names++;
    return *names;
}

static bool is_at_hand(const char *path)
{
    return *path == '/' && access(path, F_OK) == 0;
}

/* The innermost directory that holds both files; 0 if there is none but "/". */
static size_t common_directory(const char *path, const char *other)
{
    size_t length = 0;
    while (path[length] && path[length] == other[length])
        length++;
    return parent_of(path, length);
}

/* The innermost directory around a file that is the top of a project; 0 if there is none. */
static size_t project_root(const char *path)
{
    size_t directory = directory_of(path);
    for (int depth = 0; directory > 0 && depth < DEPTH_LIMIT; depth++) {
        if (has_any(path, directory, root_markers))
            return directory;
        directory = parent_of(path, directory);
    }
    return 0;
}

static bool is_in_prefix(const char *path, size_t directory)
{
    size_t prefix = parent_of(path, directory);
    if (is_named(path, directory, "include"))
        return !strncmp(path, "/usr/", 5) || !is_at_hand(path) || has_entry(path, prefix, "lib") ||
               has_entry(path, prefix, "lib64") || has_entry(path, prefix, "share");
    return (is_named(path, directory, "lib") || is_named(path, directory, "lib64")) &&
           (prefix == 0 || !strncmp(path, "/usr/", 5) || has_entry(path, prefix, "include"));
}

bool is_installed(const char *path, const char *own)
{
    size_t directory = directory_of(path);
    for (int depth = 0; directory > 0 && depth < DEPTH_LIMIT; depth++) {
        size_t prefix = parent_of(path, directory);
        /* A system's prefix holds many projects. */
        bool is_shared = parent_of(path, prefix) == 0 && !contains(path, directory, own);
        if ((is_shared || !contains(path, prefix, own)) && is_in_prefix(path, directory))
            return true;
        directory = prefix;
    }
    return false;
}

bool is_in_project_of(const char *source, const char *main_source, bool linked_together)
{
    size_t common = common_directory(source, main_source),
           main_directory = directory_of(main_source);
    if (common == main_directory && common == directory_of(source))
        return true;
    if (is_installed(source, main_source))
        return false;
    /* What was built elsewhere is not the user's, even if it has `main`, as a test framework may.
     */
    bool at_hand = is_at_hand(source);
    if (at_hand != is_at_hand(main_source) && common != main_directory)
        return at_hand;
    /* A library that is copied into a project brings its own licence, or its own repository. */
    size_t root = at_hand ? project_root(source) : 0;
    if (root)
        return root <= common;
    /* A build that hides its directory leaves relative paths. */
    if (*source != '/' || *main_source != '/')
        return *source != '/' && *main_source != '/' && (linked_together || common > 0);
    if (common == main_directory || is_named(source, common, "src") ||
        has_any(source, common, build_files))
        return true;
    return linked_together && common == parent_of(main_source, main_directory) &&
           parent_of(source, common) > 0;
}

bool is_installed_python(const char *path)
{
    static const char *const patterns[] = {"<frozen *", "*/site-packages/*", "*/dist-packages/*",
                                           "*/lib/python3.[0-9]*/*", "*/lib64/python3.[0-9]*/*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}
