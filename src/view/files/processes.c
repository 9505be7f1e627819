#include "view/files/processes.h"

#include "base/text.h"
#include "view/overview.h"

static int compare_starts(const void *left, const void *right, void *recording)
{
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    int64_t a = recorded_image(recording, first)->started;
    int64_t b = recorded_image(recording, second)->started;
    return a != b ? (a > b) - (a < b) : (first > second) - (first < second);
}

/* `by_pid` holds the latest process with each pid, plus 1, so that an absent one is NO_PROCESS. */
static uint32_t find_process(GHashTable *by_pid, int32_t pid)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(by_pid, GINT_TO_POINTER(pid))) - 1;
}

static uint32_t add_process(struct process_tree *tree, uint32_t parent, uint32_t image)
{
    uint32_t added = tree->count++;
    tree->nodes[added] =
        (struct process_node){image, image, parent, NO_PROCESS, NO_PROCESS, NO_PROCESS};
    if (parent == NO_PROCESS)
        return added;
    struct process_node *node = &tree->nodes[parent];
    if (node->last_child == NO_PROCESS)
        node->first_child = added;
    else
        tree->nodes[node->last_child].next_sibling = added;
    node->last_child = added;
    return added;
}

static void add_image(struct process_tree *tree, GHashTable *by_pid, uint32_t index)
{
    const struct image *image = recorded_image(tree->recording, index);
    uint32_t process = find_process(by_pid, image->pid);
    if (process != NO_PROCESS && image->exec_number) {
        tree->next_image[tree->nodes[process].last_image] = index;
        tree->nodes[process].last_image = index;
    } else {
        process = add_process(tree, find_process(by_pid, image->parent_pid), index);
        g_hash_table_insert(by_pid, GINT_TO_POINTER(image->pid), GUINT_TO_POINTER(process + 1));
    }
    tree->next_image[index] = NO_IMAGE;
}

struct process_tree *process_tree_new(const struct recording *recording)
{
    uint32_t count = recording->images->len;
    struct process_tree *tree = g_new(struct process_tree, 1);
    *tree = (struct process_tree){recording, g_new0(struct process_node, count + 1), 0,
                                  g_new(uint32_t, count + 1)};
    g_autofree uint32_t *order = g_new(uint32_t, count + 1);
    for (uint32_t image = 0; image < count; image++)
        order[image] = image;
    qsort_r(order, count, sizeof *order, compare_starts, (void *)recording);
    g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < count; i++)
        add_image(tree, by_pid, order[i]);
    return tree;
}

void process_tree_free(struct process_tree *tree)
{
    g_free(tree->nodes);
    g_free(tree->next_image);
    g_free(tree);
}

uint32_t process_tree_next(const struct process_tree *tree, uint32_t process, size_t *ended)
{
    const struct process_node *nodes = tree->nodes;
    *ended = 0;
    if (nodes[process].first_child != NO_PROCESS)
        return nodes[process].first_child;
    for (++*ended; nodes[process].parent != NO_PROCESS; ++*ended) {
        if (nodes[process].next_sibling != NO_PROCESS)
            return nodes[process].next_sibling;
        process = nodes[process].parent;
    }
    while (++process < tree->count)
        if (nodes[process].parent == NO_PROCESS)
            return process;
    return NO_PROCESS;
}

const char *image_program(const struct image *image)
{
    return image->name ?: text_base_name(image->executable ?: "?");
}

char *image_command(const struct image *image)
{
    return image->arguments && image->arguments[0] ? text_shell_command(image->arguments)
                                                   : text_for_terminal(image_program(image));
}

char *image_describe_ending(const struct image *image)
{
    if (image->ending == ENDING_STATUS)
        return overview_describe_status(image->wait_status);
    return g_strdup(image->ending == ENDING_EXEC ? "exec" : "end not seen");
}

size_t image_count_paths(const struct file_set *set, const struct file_source *source,
                         uint32_t image, enum file_profile profile)
{
    size_t count, paths = 0;
    const struct access *accesses = path_table_accesses(source->table, image, &count);
    for (size_t i = 0; i < count; i++)
        paths += set->entries[source->entries[accesses[i].node]].kept &&
                 path_table_counts(source->table, &accesses[i], profile);
    return paths;
}
