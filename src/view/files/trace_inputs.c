/* The JSON of Chromium's trace_inputs: a list of process trees, each process with its files. */
#include "view/files/names.h"
#include "view/files/processes.h"
#include "view/format.h"
#include "view/json.h"

struct writer {
    GString *text;
    const struct file_set *set;
    const struct file_source *source;
    const struct process_tree *tree;
    uint32_t *ways; /* for each entry, of the process at hand; 0 in between */
};

/* Gathers the paths, other than directories, that any image of the process touched. */
static GArray *list_files(const struct writer *writer, const struct process_node *process,
                          GStringChunk *labels)
{
    const struct file_set *set = writer->set;
    GArray *files = g_array_new(FALSE, FALSE, sizeof(struct labelled_entry));
    g_autoptr(GString) label = g_string_new(NULL);
    for (uint32_t image = process->first_image; image != NO_IMAGE;
         image = writer->tree->next_image[image]) {
        size_t count;
        const struct access *accesses = path_table_accesses(writer->source->table, image, &count);
        for (size_t i = 0; i < count; i++) {
            uint32_t entry = writer->source->entries[accesses[i].node];
            if (!accesses[i].ways || !file_set_counts(set, writer->source, &accesses[i]) ||
                set->entries[entry].facts.type == FILE_TYPE_DIRECTORY)
                continue;
            if (!writer->ways[entry])
                labelled_entries_add(files, labels, file_set_label(set, NO_ENTRY, entry, label),
                                     entry);
            writer->ways[entry] |= accesses[i].ways;
        }
    }
    labelled_entries_sort(files);
    return files;
}

/* As that tool has it: -1 for a file that does not exist, and 0 for one that was not opened. */
static int64_t size_of(const struct path_facts *facts, uint32_t ways)
{
    if (!(facts->flags & PATH_REMAINS))
        return -1;
    return ways & (ACCESS_ANY_READ | ACCESS_ANY_WRITE) ? facts->size : 0;
}

static void append_files(const struct writer *writer, const struct process_node *process)
{
    g_autoptr(GStringChunk) labels = g_string_chunk_new(4096);
    g_autoptr(GArray) files = list_files(writer, process, labels);
    g_string_append(writer->text, ",\"files\":[");
    for (size_t i = 0; i < files->len; i++) {
        const struct labelled_entry *file = &g_array_index(files, struct labelled_entry, i);
        json_append_string(writer->text, i ? ",{\"path\":" : "{\"path\":", file->label);
        json_append_value(
            writer->text, ",\"size\":",
            size_of(&writer->set->entries[file->entry].facts, writer->ways[file->entry]));
        g_string_append_c(writer->text, '}');
        writer->ways[file->entry] = 0;
    }
    g_string_append_c(writer->text, ']');
}

/* Leaves the list of children open. */
static void begin_process(const struct writer *writer, const struct process_node *process)
{
    GString *text = writer->text;
    const struct image *first = recorded_image(writer->tree->recording, process->first_image);
    const struct image *last = recorded_image(writer->tree->recording, process->last_image);
    json_append_value(text, "{\"pid\":", last->pid);
    json_append_string(text, ",\"executable\":", last->executable);
    json_append_string(text, ",\"initial_cwd\":", first->directory);
    g_string_append(text, last->arguments ? ",\"command\":[" : ",\"command\":null");
    for (size_t i = 0; last->arguments && last->arguments[i]; i++)
        json_append_string(text, i ? "," : "", last->arguments[i]);
    g_string_append(text, last->arguments ? "]" : "");
    append_files(writer, process);
    g_string_append(text, ",\"children\":[");
}

static void write_trees(const struct writer *writer, size_t *written, struct output *output)
{
    const struct process_tree *tree = writer->tree;
    size_t ended = 0;
    for (uint32_t process = 0; process < tree->count && output_drain(output);) {
        if (tree->nodes[process].parent == NO_PROCESS)
            g_string_append(writer->text, (*written)++ ? ",\n{\"root\":" : "{\"root\":");
        else if (ended)
            g_string_append(writer->text, ",\n");
        begin_process(writer, &tree->nodes[process]);
        process = process_tree_next(tree, process, &ended);
        for (size_t i = 0; i < ended; i++)
            g_string_append(writer->text, "]}");
        if (process == NO_PROCESS || tree->nodes[process].parent == NO_PROCESS)
            g_string_append_c(writer->text, '}');
    }
}

gboolean trace_inputs_write(const struct view *view, struct output *output,
                            GError **error G_GNUC_UNUSED)
{
    const struct file_set *set = view->files;
    g_autofree uint32_t *ways = g_new0(uint32_t, set->count);
    g_string_append_c(output->text, '[');
    for (size_t i = 0, written = 0; i < set->source_count; i++) {
        OWNED(process_tree) tree = process_tree_new(set->sources[i].table->recording);
        write_trees(&(struct writer){output->text, set, &set->sources[i], tree, ways}, &written,
                    output);
    }
    g_string_append(output->text, "]\n");
    return TRUE;
}
