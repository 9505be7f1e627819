#include "jobs/open.h"

#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "import/smaps.h"
#include "recording/file.h"

enum {
    HEAD_SIZE = 4096,
    WAIT_FOR_WRITER = 1000, /* milliseconds */
};

/* A file that ends within the signature counts too, so that its reader can say it is cut short. */
static bool is_database(const char *head, size_t size)
{
    static const char signature[] = "SQLite format 3";
    return memcmp(head, signature, MIN(size, sizeof signature)) == 0;
}

static const struct importer {
    bool (*recognise)(const char *head, size_t size);
    struct recording *(*import)(const char *bytes, size_t size, GError **error);
} importers[] = {
    {import_smaps_recognise, import_smaps},
};

struct input {
    const char *path; /* for messages */
    FILE *file;
    bool can_open_again;
    GString *content; /* what has been read so far */
};

/* Stops once there are `size` bytes. Pipes and /proc give less than is asked, and state no size. */
static gboolean read_up_to(struct input *input, size_t size, GError **error)
{
    char buffer[HEAD_SIZE];
    for (size_t count;
         input->content->len < size && (count = fread(buffer, 1, sizeof buffer, input->file));)
        g_string_append_len(input->content, buffer, (gssize)count);
    return !ferror(input->file) || fail_errno(error, "cannot read %s", input->path);
}

static struct recording *import(struct input *input, const struct importer *importer,
                                GError **error)
{
    if (!read_up_to(input, SIZE_MAX, error))
        return NULL;
    struct recording *recording = importer->import(input->content->str, input->content->len, error);
    if (!recording)
        g_prefix_error(error, "%s: ", input->path);
    else if (input->can_open_again)
        recording->source = g_strdup(input->path);
    return recording;
}

static struct recording *read_input(struct input *input, GError **error)
{
    const GString *head = input->content;
    if (!read_up_to(input, HEAD_SIZE, error))
        return NULL;
    if (!head->len) {
        fail(error, ERROR_FAILED, "%s is empty", input->path);
        return NULL;
    }
    if (is_database(head->str, head->len)) {
        if (input->can_open_again)
            return recording_read(input->path, error);
        fail(error, ERROR_FAILED, "%s holds a recording, which has to be given as a file's name",
             input->path);
        return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
        if (importers[i].recognise(head->str, head->len))
            return import(input, &importers[i], error);
    fail(error, ERROR_FAILED, "%s is not a proclens recording, nor an smaps or maps file",
         input->path);
    return NULL;
}

/* A plain open of a named pipe would wait for ever if nothing is going to write to it. */
static FILE *open_input(const char *path, struct stat *status)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    fstat(fd, status);
    poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WAIT_FOR_WRITER);
    fcntl(fd, F_SETFL, 0);
    return fdopen(fd, "r");
}

struct recording *open_file(const char *path, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    if (g_str_equal(path, "-"))
        return read_input(&(struct input){"the standard input", stdin, false, content}, error);
    struct stat status;
    FILE *file = open_input(path, &status);
    if (!file) {
        fail_errno(error, "cannot open %s", path);
        return NULL;
    }
    struct recording *recording =
        read_input(&(struct input){path, file, S_ISREG(status.st_mode), content}, error);
    fclose(file);
    return recording;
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
