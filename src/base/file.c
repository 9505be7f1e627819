#include "base/file.h"

#include <stdlib.h>

#include "base/error.h"

GString *file_read_small(const char *path, size_t limit, GError **error)
{
    struct stat status;
    char *bytes;
    size_t size;
    if (stat(path, &status) != 0)
        fail_errno(error, "cannot read %s", path);
    else if (!S_ISREG(status.st_mode))
        fail(error, ERROR_FAILED, "%s is not a regular file", path);
    else if ((uint64_t)status.st_size > limit)
        fail(error, ERROR_FAILED, "%s is over the limit of %zu KiB", path, limit >> 10);
    else if (g_file_get_contents(path, &bytes, &size, error)) {
        GString *content = g_string_new_len(bytes, (gssize)size);
        g_free(bytes);
        return content;
    }
    return NULL;
}

gboolean file_replace(const char *path, const char *bytes, size_t size, GError **error)
{
    g_autofree char *target = realpath(path, NULL);
    return g_file_set_contents_full(target ?: path, bytes, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR | S_IWUSR, error);
}

gboolean folder_make_private(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, S_IRWXU) == 0 ||
           fail_errno(error, "cannot make the folder %s", path);
}
