/* The events that describe images, the files that they run, and what their descriptors lead to. */
#include <unistd.h>

#include "base/clock.h"
#include "machine/mapped_file.h"
#include "machine/process.h"
#include "waits/object_names.h"
#include "waits/tracer_state.h"

struct traced_image *trace_image(struct trace *trace, uint32_t number)
{
    struct traced_image *image = trace_find(trace->images, number);
    if (image)
        return image;
    struct image unknown = {.machine = g_strdup(g_get_host_name()),
                            .name = g_strdup("?"),
                            .executable = g_strdup(""),
                            .arguments = g_new0(char *, 1)};
    image = g_new(struct traced_image, 1);
    *image = (struct traced_image){recording_add_image(trace->task.recording, unknown),
                                   g_array_new(FALSE, FALSE, sizeof(struct code_region)), 0};
    trace_keep(trace->images, number, image);
    return image;
}

static char **split_arguments(const char *text, size_t size)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t at = 0; at < size; at += strnlen(text + at, size - at) + 1) {
        g_autofree char *word = g_strndup(text + at, strnlen(text + at, size - at));
        g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

void trace_add_image(struct trace *trace, const struct image_event *event, size_t size)
{
    const struct traced_image *origin = trace_find(trace->images, event->origin);
    struct traced_image *traced = trace_image(trace, event->image);
    const struct image *before = trace_recorded(trace, origin ?: traced);
    const char *executable =
        event->is_exec ? trace_find(trace->paths, event->executable) : before->executable;
    struct image image = {
        .machine = g_strdup(g_get_host_name()),
        .pid = event->pid,
        .parent_pid = event->parent_pid,
        .start_ticks = event->start_time / (SECOND / sysconf(_SC_CLK_TCK)),
        .exec_number = origin && event->is_exec ? before->exec_number + 1 : 0,
        .name = g_strndup(event->name, sizeof event->name),
        .executable = g_strdup(executable ?: ""),
        .arguments =
            event->is_exec
                ? split_arguments(event->arguments, size - offsetof(struct image_event, arguments))
                : g_strdupv(before->arguments),
        .started = (int64_t)event->time - trace->kernel_origin,
    };
    image_clear(trace_recorded(trace, traced));
    *trace_recorded(trace, traced) = image;
    if (origin && !event->is_exec && !traced->regions->len)
        g_array_append_vals(traced->regions, origin->regions->data, origin->regions->len);
}

static char *path_text(const struct trace_path *path)
{
    GString *text = g_string_new(NULL);
    for (size_t at = 0; at < path->size; at += strlen(path->names + at) + 1)
        g_string_prepend_c(g_string_prepend(text, path->names + at), '/');
    return g_string_free(text->len ? text : g_string_append_c(text, '/'), FALSE);
}

/* Device and inode numbers differ between the layers of overlayfs and btrfs, and these do not. */
static bool is_announced(int fd G_GNUC_UNUSED, const struct stat *status, const void *context)
{
    const struct file_event *event = context;
    return (uint64_t)status->st_size == event->size &&
           status->st_mtim.tv_nsec == event->modified_nanoseconds;
}

void trace_add_file(struct trace *trace, const struct file_event *event)
{
    char *path = path_text(&event->path);
    int process_fd = process_open(event->pid);
    struct mapping mapping = {event->start, event->end, .name = path};
    code_add_file(trace->task.code, event->file, path,
                  mapped_file_search(process_fd, &mapping, is_announced, event),
                  mapped_file_foreign_root(process_fd));
    trace_keep(trace->paths, event->file, path);
    if (process_fd >= 0)
        close(process_fd);
}

static uint32_t add_socket(struct wait_ledger *ledger, const struct object_event *event)
{
    const struct trace_socket *socket = &event->socket;
    if (socket->family == AF_UNIX) {
        const struct trace_path *path = &event->path;
        bool is_abstract = path->size && !path->names[0];
        g_autofree char *name =
            g_strdup_printf("%s%.*s", is_abstract ? "@" : "", (int)path->size - is_abstract,
                            path->names + is_abstract);
        return wait_ledger_file(ledger, "unix", path->size ? name : NULL);
    }
    if (socket->protocol != IPPROTO_TCP && socket->protocol != IPPROTO_UDP)
        return wait_ledger_file(ledger, "socket", NULL);
    g_autofree char *name = inet_socket_name(
        socket->family, socket->is_outgoing ? socket->address : NULL, socket->port);
    return wait_ledger_file(ledger, socket->protocol == IPPROTO_TCP ? "tcp" : "udp", name);
}

static uint32_t add_object(struct wait_ledger *ledger, const struct object_event *event)
{
    if (event->object_type == OBJECT_PIPE)
        return wait_ledger_file(ledger, "pipe", NULL);
    if (event->object_type == OBJECT_SOCKET)
        return add_socket(ledger, event);
    g_autofree char *path = path_text(&event->path);
    if (event->object_type == OBJECT_FILE)
        return wait_ledger_file(ledger, "file", path);
    return wait_ledger_file(ledger, anonymous_file_type(g_strstrip(g_strdelimit(path, "/[]", ' '))),
                            NULL);
}

void trace_add_object(struct trace *trace, const struct object_event *event)
{
    trace_keep(trace->objects, event->object,
               GUINT_TO_POINTER(add_object(trace->task.ledger, event)));
}
