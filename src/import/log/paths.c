#include "import/log/paths.h"

#include <string.h>

char *path_join(const struct file_name *name)
{
    char *path = name->base ? g_strconcat(name->base, "/", name->path, NULL) : g_strdup(name->path);
    if (!strstr(path, "/.") && !strstr(path, "//") && !g_str_has_suffix(path, "/"))
        return path;
    /* GLib keeps two slashes at the start, which Linux reads as one. */
    g_autofree char *untidy = path;
    return g_canonicalize_filename(untidy + strspn(untidy, "/"), "/");
}

void path_follow_rename(char **path, const char *from, const char *to)
{
    size_t length = strlen(from);
    if (!*path || strncmp(*path, from, length) != 0 || ((*path)[length] && (*path)[length] != '/'))
        return;
    g_autofree char *old = *path;
    *path = g_strconcat(to, old + length, NULL);
}
