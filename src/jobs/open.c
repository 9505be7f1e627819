#include "jobs/open.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "recording/file.h"

enum {
    HEAD_SIZE = 4096
};

/* A file that ends within the signature counts too, so that its reader can say it is cut short. */
static bool is_database(const char *head, size_t size)
{
    static const char signature[] = "SQLite format 3";
    return memcmp(head, signature, MIN(size, sizeof signature)) == 0;
}

static const struct {
    bool (*recognise)(const char *head, size_t size);
    struct recording *(*read)(const char *path, GError **error);
} file_kinds[] = {
    {is_database, recording_read},
};

static gboolean read_head(const char *path, char *head, ssize_t *size, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_errno(error, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, ERROR_FAILED, "cannot open %s: it is %s", path,
                    S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "cannot open %s", path);
    *size = read(descriptor, head, HEAD_SIZE);
    gboolean done = *size >= 0 || fail_errno(error, "cannot read %s", path);
    close(descriptor);
    return done && (*size > 0 || fail(error, ERROR_FAILED, "%s is empty", path));
}

struct recording *open_file(const char *path, GError **error)
{
    char head[HEAD_SIZE];
    ssize_t size = 0;
    if (!read_head(path, head, &size, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(file_kinds); i++)
        if (file_kinds[i].recognise(head, (size_t)size))
            return file_kinds[i].read(path, error);
    fail(error, ERROR_FAILED, "%s is not a proclens recording", path);
    return NULL;
}

static void free_recording(void *recording)
{
    recording_free(recording);
}

GPtrArray *open_files(char *const *paths, struct progress *progress, GError **error)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func(free_recording);
    size_t count = g_strv_length((char **)paths);
    for (size_t i = 0; i < count; i++) {
        progress_report(progress, "reading files", i, count);
        struct recording *recording = open_file(paths[i], error);
        if (!recording)
            return NULL;
        g_ptr_array_add(recordings, recording);
    }
    progress_report(progress, NULL, 0, 0);
    return g_steal_pointer(&recordings);
}
