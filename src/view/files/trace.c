/* The process tree in Chrome's trace format: a track for each process, a slice for each image. */
#include "base/text.h"
#include "view/files/processes.h"
#include "view/format.h"
#include "view/json.h"

/* Above any pid, so that the tracks of two recordings stay apart. */
#define TRACKS_A_RECORDING (1 << 22)

struct trace {
    GString *text;
    const struct file_set *set;
    const struct file_source *source;
    const struct process_tree *tree;
    size_t events;
};

static int64_t track_of(const struct trace *trace, const struct image *image)
{
    return (trace->source - trace->set->sources) * TRACKS_A_RECORDING + image->pid;
}

/* The format counts in microseconds. */
static void append_time(GString *text, const char *key, int64_t time)
{
    json_append_value(text, key, MAX(time, 0) / 1000);
    g_string_append_printf(text, ".%03d", (int)(MAX(time, 0) % 1000));
}

static void begin_event(struct trace *trace, const char *phase, const char *name,
                        const struct image *image)
{
    json_append_string(trace->text, trace->events++ ? ",\n{\"ph\":" : "\n{\"ph\":", phase);
    json_append_string(trace->text, ",\"cat\":\"process\",\"name\":", name);
    json_append_value(trace->text, ",\"pid\":", track_of(trace, image));
    json_append_value(trace->text, ",\"tid\":", track_of(trace, image));
}

static void append_image(struct trace *trace, uint32_t index)
{
    const struct image *image = recorded_image(trace->tree->recording, index);
    GString *text = trace->text;
    g_autofree char *command = image_command(image);
    g_autofree char *ending = image_describe_ending(image);
    begin_event(trace, "X", image_program(image), image);
    append_time(text, ",\"ts\":", image->started);
    append_time(text,
                ",\"dur\":", image_end(trace->tree->recording, index) - MAX(image->started, 0));
    json_append_string(text, ",\"args\":{\"command\":", command);
    json_append_string(text, ",\"executable\":", image->executable);
    json_append_string(text, ",\"directory\":", image->directory);
    json_append_string(text, ",\"ending\":", ending);
    json_append_value(text, ",\"pid\":", image->pid);
    json_append_value(text, ",\"parent_pid\":", image->parent_pid);
    for (enum file_profile profile = 0; profile < FILE_PROFILE_COUNT; profile++)
        g_string_append_printf(text, ",\"%s\":%zu", file_profile_name(profile),
                               image_count_paths(trace->set, trace->source, index, profile));
    g_string_append(text, "}}");
}

/* An arrow from the parent's slice to the child's first. */
static void append_fork(struct trace *trace, const struct image *parent, const struct image *child)
{
    int64_t id = (int64_t)trace->events;
    for (int end = 0; end < 2; end++) {
        begin_event(trace, end ? "f" : "s", "fork", end ? child : parent);
        append_time(trace->text, ",\"ts\":", child->started);
        json_append_value(trace->text, ",\"id\":", id);
        g_string_append(trace->text, end ? ",\"bp\":\"e\"}" : "}");
    }
}

static void append_process(struct trace *trace, const struct process_node *process)
{
    const struct process_tree *tree = trace->tree;
    const struct image *last = recorded_image(tree->recording, process->last_image);
    if (!trace->source->images[process->last_image])
        return;
    begin_event(trace, "M", "process_name", last);
    json_append_string(trace->text, ",\"args\":{\"name\":", image_program(last));
    g_string_append(trace->text, "}}");
    begin_event(trace, "M", "process_sort_index", last);
    g_string_append_printf(trace->text, ",\"args\":{\"sort_index\":%zu}}", trace->events);
    for (uint32_t image = process->first_image; image != NO_IMAGE; image = tree->next_image[image])
        append_image(trace, image);
    if (process->parent == NO_PROCESS)
        return;
    uint32_t parent = tree->nodes[process->parent].last_image;
    if (trace->source->images[parent])
        append_fork(trace, recorded_image(tree->recording, parent),
                    recorded_image(tree->recording, process->first_image));
}

gboolean trace_write(const struct view *view, struct output *output, GError **error G_GNUC_UNUSED)
{
    struct trace trace = {output->text, view->files, .events = 0};
    g_string_append(output->text, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
    for (size_t i = 0, ended; i < view->files->source_count; i++) {
        trace.source = &view->files->sources[i];
        OWNED(process_tree) tree = process_tree_new(trace.source->table->recording);
        trace.tree = tree;
        for (uint32_t process = 0; process < tree->count && output_drain(output);
             process = process_tree_next(tree, process, &ended))
            append_process(&trace, &tree->nodes[process]);
    }
    g_string_append(output->text, "\n]}\n");
    return TRUE;
}
