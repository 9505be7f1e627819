#include "builds/exempt.h"

#include <string.h>

/* What follows the directory and its slash, or NULL. */
static const char *below(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return g_str_has_prefix(path, directory) && path[length] == '/' ? path + length + 1 : NULL;
}

static bool is_of_the_system(const GPtrArray *projects, const char *path)
{
    static const char *const folders[] = {"/bin",   "/dev", "/etc", "/gnu",  "/lib", "/lib32",
                                          "/lib64", "/nix", "/opt", "/proc", "/run", "/sbin",
                                          "/snap",  "/sys", "/usr", "/var"};
    for (size_t i = 0; i < projects->len; i++)
        if (below(path, projects->pdata[i]))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (below(path, folders[i]))
            return true;
    const char *at_home = below(path, g_get_home_dir());
    return at_home && at_home[0] == '.';
}

/* Files that tools share among rules, and that no result depends on. */
static bool is_bookkeeping(const char *path)
{
    return strstr(path, "/CMakeFiles/Progress/") || strstr(path, "/__pycache__/") ||
           strstr(path, "/ccache/") || strstr(path, "/.ccache/") || strstr(path, "/go-build/");
}

bool path_is_exempt(const GPtrArray *projects, const char *path)
{
    return is_of_the_system(projects, path) || is_bookkeeping(path);
}
