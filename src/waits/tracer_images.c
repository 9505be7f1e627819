/* The events that describe images, the files that they run, and what their descriptors lead to. */
#include <unistd.h>

#include "base/clock.h"
#include "machine/mapped_file.h"
#include "machine/process.h"
#include "waits/object_names.h"
#include "waits/tracer_state.h"

/* Later ones are pooled, or a server that forks would take kilobytes for each request. */
#define MOST_IMAGES 10000

static uint32_t add_plain_image(struct trace *trace, const char *name, const char *executable)
{
    return recording_add_image(trace->task.recording,
                               (struct image){.machine = g_strdup(g_get_host_name()),
                                              .name = g_strdup(name),
                                              .executable = g_strdup(executable),
                                              .arguments = g_new0(char *, 1)});
}

static struct traced_image *add_traced(struct trace *trace, uint32_t number, uint32_t index)
{
    struct traced_image *image = g_new(struct traced_image, 1);
    *image = (struct traced_image){
        .index = index, .regions = g_array_new(FALSE, FALSE, sizeof(struct code_region))};
    trace_keep(trace->images, number, image);
    return image;
}

struct traced_image *trace_image(struct trace *trace, uint32_t number)
{
    return trace_find(trace->images, number)
               ?: add_traced(trace, number, add_plain_image(trace, "?", ""));
}

static uint32_t pool_of(struct trace *trace, const char *executable)
{
    struct recording *recording = trace->task.recording;
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(trace->pools, executable));
    if (index)
        return index;
    index = add_plain_image(trace, *executable ? basename(executable) : "?", executable);
    g_hash_table_insert(trace->pools,
                        g_array_index(recording->images, struct image, index).executable,
                        GUINT_TO_POINTER(index));
    recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                       "after %d forks and execs, the processes of each program were added up, "
                       "and have no pid",
                       MOST_IMAGES);
    return index;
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

/* `before` is the image that it came from, or NULL. */
static struct image describe(const struct trace *trace, const struct image_event *event,
                             size_t size, const struct image *before, const char *executable)
{
    size_t text_size = size - offsetof(struct image_event, arguments);
    return (struct image){
        .machine = g_strdup(g_get_host_name()),
        .pid = event->pid,
        .parent_pid = event->parent_pid,
        .start_ticks = event->start_time / (SECOND / sysconf(_SC_CLK_TCK)),
        .exec_number = before && event->is_exec ? before->exec_number + 1 : 0,
        .name = g_strndup(event->name, sizeof event->name),
        .executable = g_strdup(executable),
        .arguments = before && !event->is_exec ? g_strdupv(before->arguments)
                                               : split_arguments(event->arguments, text_size),
        .started = (int64_t)event->time - trace->kernel_origin,
    };
}

void trace_add_image(struct trace *trace, const struct image_event *event, size_t size)
{
    struct recording *recording = trace->task.recording;
    const struct traced_image *origin = trace_find(trace->images, event->origin);
    const struct image *before = origin ? trace_recorded(trace, origin) : NULL;
    const char *executable = event->is_exec ? trace_find(trace->paths, event->executable)
                             : before       ? before->executable
                                            : NULL;
    executable = executable ?: "";
    uint32_t index =
        recording->images->len < MOST_IMAGES
            ? recording_add_image(recording, describe(trace, event, size, before, executable))
            : pool_of(trace, executable);
    struct traced_image *traced = add_traced(trace, event->image, index);
    if (origin && !event->is_exec)
        g_array_append_vals(traced->regions, origin->regions->data, origin->regions->len);
    trace_expect_names(trace, traced);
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
    struct mapped_place place = {event->start, event->end, .name = path};
    code_add_file(trace->task.code, event->file, path,
                  mapped_place_search(process_fd, &place, is_announced, event),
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
