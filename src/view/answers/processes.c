/* The process tree of a `files` recording, and the files of one process. */
#include "view/files/processes.h"
#include <string.h>

#include "base/error.h"
#include "view/answers/writers.h"
#include "view/files/names.h"
#include "view/json.h"

enum {
    /* A page without a server has the files of the first processes, up to so many in all. */
    MOST_EMBEDDED_FILES = 50000,
    MOST_EMBEDDED_PROCESSES = 200,
};

/* What one process did with a path, in all its images. */
struct touch {
    uint32_t ways;
    uint8_t profiles;
};

struct forest {
    struct query query;
    struct file_set *set;
    struct process_tree *tree;
    struct touch *touches; /* for each entry; 0 but for those in `touched` */
    GArray *touched;       /* of uint32_t */
};

static void forest_free(struct forest *forest)
{
    g_clear_pointer(&forest->tree, process_tree_free);
    g_clear_pointer(&forest->set, file_set_free);
    filter_clear(&forest->query.filter);
    g_array_unref(forest->touched);
    g_free(forest->touches);
    g_free(forest);
}
DEFINE_OWNED(forest)

static struct forest *forest_new(const struct question *question, GError **error)
{
    OWNED(forest) forest = g_new0(struct forest, 1);
    forest->touched = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (!question_read_query(question, &forest->query, error))
        return NULL;
    forest->query.paths.needed_by = "the process tree";
    OWNED(selection) selection = selection_new(&forest->query, error);
    forest->set = selection ? file_set_new(selection, EVERY_FILE_PROFILE, error) : NULL;
    if (!forest->set)
        return NULL;
    forest->tree = process_tree_new(forest->set->sources[0].table->recording);
    forest->touches = g_new0(struct touch, forest->set->count);
    return g_steal_pointer(&forest);
}

static void add_touch(struct forest *forest, const struct access *access)
{
    const struct file_source *source = &forest->set->sources[0];
    uint32_t entry = source->entries[access->node];
    struct touch *touch = &forest->touches[entry];
    if (!access->ways || !file_set_counts(forest->set, source, access))
        return;
    if (!touch->ways)
        g_array_append_val(forest->touched, entry);
    touch->ways |= access->ways;
    for (enum file_profile profile = 0; profile < FILE_PROFILE_COUNT; profile++)
        if (path_table_counts(source->table, access, profile))
            touch->profiles |= PROFILE_BIT(profile);
}

static void find_touches(struct forest *forest, uint32_t process)
{
    for (size_t i = 0; i < forest->touched->len; i++)
        forest->touches[g_array_index(forest->touched, uint32_t, i)] = (struct touch){0};
    g_array_set_size(forest->touched, 0);
    for (uint32_t image = forest->tree->nodes[process].first_image; image != NO_IMAGE;
         image = forest->tree->next_image[image]) {
        size_t count;
        const struct access *accesses =
            path_table_accesses(forest->set->sources[0].table, image, &count);
        for (size_t i = 0; i < count; i++)
            add_touch(forest, &accesses[i]);
    }
}

static void append_process(GString *text, const struct forest *forest, uint32_t process,
                           size_t depth)
{
    const struct recording *recording = forest->tree->recording;
    const struct process_node *node = &forest->tree->nodes[process];
    const struct image *last = recorded_image(recording, node->last_image);
    int64_t started = recorded_image(recording, node->first_image)->started;
    g_autofree char *command = image_command(last), *ending = image_describe_ending(last);
    json_append_value(text, "{\"number\":", process + 1);
    json_append_value(text, ",\"depth\":", (int64_t)depth);
    json_append_value(text, ",\"pid\":", last->pid);
    json_append_string(text, ",\"name\":", image_program(last));
    json_append_string(text, ",\"command\":", command);
    json_append_value(text, ",\"started\":", started);
    json_append_value(
        text, ",\"duration\":", metric_difference(image_end(recording, node->last_image), started));
    json_append_string(text, ",\"ending\":", ending);
    json_append_flag(text, ",\"has_failed\":", last->ending == ENDING_STATUS && last->wait_status);
    json_append_value(text, ",\"paths\":", forest->touched->len);
    int64_t counts[FILES_OUTPUTS + 1] = {0};
    for (size_t i = 0; i < forest->touched->len; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(counts); j++)
            counts[j] +=
                (forest->touches[g_array_index(forest->touched, uint32_t, i)].profiles >> j) & 1;
    json_append_value(text, ",\"inputs\":", counts[FILES_INPUTS]);
    json_append_value(text, ",\"outputs\":", counts[FILES_OUTPUTS]);
    g_string_append_c(text, '}');
}

gboolean processes_answer(const struct question *question, struct output *output, GError **error)
{
    OWNED(forest) forest = forest_new(question, error);
    if (!forest)
        return FALSE;
    g_string_append_c(output->text, '[');
    size_t depth = 0, ended = 0;
    for (uint32_t process = 0; process < forest->tree->count; depth = depth + 1 - ended) {
        find_touches(forest, process);
        append_process(g_string_append(output->text, process ? ",\n" : ""), forest, process, depth);
        process = process_tree_next(forest->tree, process, &ended);
    }
    g_string_append_c(output->text, ']');
    return TRUE;
}

static void append_file(GString *text, const struct forest *forest, struct labelled_entry file)
{
    struct touch touch = forest->touches[file.entry];
    const struct path_facts *facts = &forest->set->entries[file.entry].facts;
    g_autoptr(GString) ways = g_string_new(NULL);
    access_ways_append(ways, touch.ways);
    json_append_string(text, "{\"path\":", file.label);
    json_append_string(text, ",\"ways\":", ways->str);
    json_append_value(
        text, ",\"size\":", touch.profiles ? file_facts_size(facts, touch.profiles) : facts->size);
    g_string_append(text, ",\"profiles\":[");
    for (enum file_profile profile = 0; profile < FILE_PROFILE_COUNT; profile++)
        if (touch.profiles & PROFILE_BIT(profile))
            json_append_string(text, touch.profiles & (PROFILE_BIT(profile) - 1) ? "," : "",
                               file_profile_name(profile));
    g_string_append(text, "]}");
}

/* The project's own paths, which are relative, come first. */
static int compare_paths(const void *left, const void *right)
{
    const struct labelled_entry *a = left, *b = right;
    return (*a->label == '/') - (*b->label == '/') ?: strcmp(a->label, b->label);
}

gboolean files_answer(const struct question *question, struct output *output, GError **error)
{
    OWNED(forest) forest = forest_new(question, error);
    size_t number = 1;
    if (!forest || !question_read_number(question, "number", SIZE_MAX, &number, error))
        return FALSE;
    if (number > forest->tree->count)
        return fail(error, ERROR_ABSENT, "the recording has no process number %zu", number);
    find_touches(forest, (uint32_t)number - 1);
    g_autoptr(GStringChunk) labels = g_string_chunk_new(4096);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct labelled_entry));
    g_autoptr(GString) label = g_string_new(NULL);
    uint32_t start = file_set_find_start(forest->set) ?: NO_ENTRY;
    for (size_t i = 0; i < forest->touched->len; i++) {
        uint32_t entry = g_array_index(forest->touched, uint32_t, i);
        labelled_entries_add(files, labels, file_set_label(forest->set, start, entry, label),
                             entry);
    }
    g_array_sort(files, compare_paths);
    g_string_append_c(output->text, '[');
    for (size_t i = 0; i < files->len; i++)
        append_file(g_string_append(output->text, i ? ",\n" : ""), forest,
                    g_array_index(files, struct labelled_entry, i));
    g_string_append_c(output->text, ']');
    return TRUE;
}

void files_list(const struct question *question, struct askings *askings)
{
    OWNED(forest) forest = forest_new(question, NULL);
    size_t count = forest ? MIN(forest->tree->count, MOST_EMBEDDED_PROCESSES) : 0;
    for (uint32_t process = 0, files = 0; process < count && files < MOST_EMBEDDED_FILES;
         process++) {
        g_autofree char *number = g_strdup_printf("%u", process + 1);
        askings_add(askings, "number", number, NULL);
        find_touches(forest, process);
        files += forest->touched->len;
    }
}
