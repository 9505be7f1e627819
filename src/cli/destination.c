#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/terminal.h"

struct destination {
    struct output output;
    const char *path; /* NULL for a standard stream */
    bool provisional; /* we made the file, and have not finished it */
};

struct destination *destination_for_stream(FILE *stream)
{
    struct destination *destination = g_new0(struct destination, 1);
    destination->output = (struct output){.text = g_string_new(NULL), .file = stream};
    return destination;
}

gboolean destination_check_is_no_input(const char *path, const GPtrArray *inputs, GError **error)
{
    struct stat target, input;
    if (!inputs || stat(path, &target) != 0)
        return TRUE;
    for (size_t i = 0; i < inputs->len; i++)
        if (stat(inputs->pdata[i], &input) == 0 && input.st_dev == target.st_dev &&
            input.st_ino == target.st_ino)
            return fail(error, ERROR_USAGE, "-o %s would overwrite a file that is being read",
                        path);
    return TRUE;
}

/* Another user's link could lead to any file of ours, and that user's FIFO could hold us for good.
 */
static int open_existing(const char *path, int flags, GError **error)
{
    struct stat found = {0};
    lstat(path, &found);
    bool is_link = S_ISLNK(found.st_mode), is_fifo = S_ISFIFO(found.st_mode);
    if ((is_link || is_fifo) && found.st_uid != 0 && found.st_uid != geteuid()) {
        fail(error, ERROR_FAILED, "cannot write %s: it is another user's %s", path,
             is_link ? "symbolic link" : "FIFO");
        return -1;
    }
    return open(
        path, flags | (is_link ? 0 : O_NOFOLLOW) | (S_ISREG(found.st_mode) ? O_NONBLOCK : 0), 0666);
}

struct destination *destination_open(const char *path, const GPtrArray *inputs, bool is_private,
                                     GError **error)
{
    if (!path || g_str_equal(path, "-"))
        return destination_for_stream(stdout);
    if (!destination_check_is_no_input(path, inputs, error))
        return NULL;
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
    int descriptor = open(path, flags | O_EXCL, is_private ? 0600 : 0666);
    bool made = descriptor >= 0;
    if (!made && errno == EEXIST)
        descriptor = open_existing(path, flags, error);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file) {
        if (!*error)
            fail_errno(error, "cannot write %s", path);
        return NULL;
    }
    struct destination *destination = destination_for_stream(file);
    destination->path = path;
    destination->provisional = made;
    return destination;
}

void destination_free(struct destination *destination)
{
    if (destination->path && destination->output.file)
        fclose(destination->output.file);
    if (destination->path && destination->provisional)
        unlink(destination->path);
    g_clear_pointer(&destination->output.warnings, g_ptr_array_unref);
    g_string_free(destination->output.text, TRUE);
    g_free(destination);
}

bool destination_is_terminal(const struct destination *destination)
{
    return isatty(fileno(destination->output.file));
}

struct output *destination_begin(struct destination *destination, size_t limit)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct output *output = &destination->output;
    int descriptor = fileno(output->file);
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        output->progress = terminal_progress();
        if (destination->path && ftruncate(descriptor, 0) != 0)
            output->failure = errno;
    }
    output->width = terminal_width(descriptor);
    output->colour = terminal_has_colour(descriptor);
    output->is_terminal = destination_is_terminal(destination);
    output->limit = limit;
    return output;
}

gboolean destination_finish(struct destination *destination, GError **error)
{
    struct output *output = &destination->output;
    output_flush(output);
    progress_report(output->progress, NULL, 0, 0);
    if (destination->path && fclose(g_steal_pointer(&output->file)) != 0 && !output->failure)
        output->failure = errno;
    if (output->failure && output->failure != EPIPE) {
        errno = output->failure;
        return fail_errno(error, "cannot write %s",
                          destination->path ? destination->path : "the output");
    }
    for (size_t i = 0; output->warnings && i < output->warnings->len; i++)
        terminal_say("%s", (const char *)output->warnings->pdata[i]);
    destination->provisional = false;
    return TRUE;
}
