#include "builds/build_tree.h"

#include "base/text.h"

struct process {
    const struct image *image; /* its latest */
    struct step *step;         /* that it is part of, or NULL */
    struct build *build;       /* that it is, or NULL */
    bool leads_step;
};

static void step_free(void *item)
{
    struct step *step = item;
    g_hash_table_unref(step->touched);
    g_ptr_array_unref(step->targets);
    g_free(step);
}

static void build_free(void *item)
{
    struct build *build = item;
    invocation_free(build->invocation);
    g_clear_pointer(&build->graph, graph_free);
    g_hash_table_unref(build->touched);
    g_ptr_array_unref(build->steps);
    g_strfreev(build->exports);
    g_free(build);
}

static struct step *add_step(struct build *build)
{
    struct step *step = g_new(struct step, 1);
    *step = (struct step){build, NULL, g_hash_table_new(NULL, NULL), g_ptr_array_new(), false};
    g_ptr_array_add(build->steps, step);
    return step;
}

static struct build *build_of(const struct image *image, struct step *above, bool is_trusted)
{
    OWNED(invocation)
    invocation = invocation_new(image, above ? above->build->invocation : NULL, is_trusted);
    /* gcc -flto runs make on a temporary makefile. That is all the work of the step above. */
    if (!invocation || (above && invocation_lacks_file(invocation)))
        return NULL;
    struct build *build = g_new(struct build, 1);
    *build = (struct build){
        .invocation = g_steal_pointer(&invocation),
        .image = image,
        .above = above,
        .touched = g_hash_table_new(NULL, NULL),
        .steps = g_ptr_array_new_with_free_func(step_free),
    };
    return build;
}

static struct process *process_of(GHashTable *processes, const struct image *image)
{
    struct process *process = g_hash_table_lookup(processes, GINT_TO_POINTER(image->pid));
    if (process && image->exec_number)
        return process;
    struct process *parent = g_hash_table_lookup(processes, GINT_TO_POINTER(image->parent_pid));
    process = g_new0(struct process, 1);
    if (parent) {
        process->image = parent->image;
        process->leads_step = parent->build != NULL;
        process->step = parent->build ? add_step(parent->build) : parent->step;
    }
    g_hash_table_insert(processes, GINT_TO_POINTER(image->pid), process);
    return process;
}

/* A fork goes on with its parent's program, which is no new command. */
static bool is_fork(const struct process *process, const struct image *image)
{
    return !image->exec_number && process->image && process->image->arguments && image->arguments &&
           g_strv_equal((const char *const *)process->image->arguments,
                        (const char *const *)image->arguments);
}

static void add_accesses(GHashTable *touched, const struct path_table *table, uint32_t image)
{
    size_t count;
    const struct access *accesses = path_table_accesses(table, image, &count);
    for (size_t i = 0; i < count; i++) {
        uint32_t ways = accesses[i].ways | touched_ways(touched, accesses[i].node);
        g_hash_table_insert(touched, GUINT_TO_POINTER(accesses[i].node), GUINT_TO_POINTER(ways));
    }
}

GPtrArray *build_tree_new(const struct path_table *table, bool is_trusted)
{
    GPtrArray *builds = g_ptr_array_new_with_free_func(build_free);
    g_autoptr(GHashTable) processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const GArray *images = table->recording->images;
    for (uint32_t i = 0; i < images->len; i++) {
        const struct image *image = &g_array_index(images, struct image, i);
        struct process *process = process_of(processes, image);
        /* make starts itself again when it has remade a makefile, and is still the same build. */
        if (!is_fork(process, image) && !process->build) {
            if (process->step && !process->step->image)
                process->step->image = image;
            process->build = build_of(image, process->step, is_trusted);
            if (process->build)
                g_ptr_array_add(builds, process->build);
        }
        process->image = image;
        bool has_failed = image->ending == ENDING_STATUS && image->wait_status;
        if (process->step && process->leads_step)
            process->step->has_failed = has_failed;
        if (process->build)
            process->build->has_failed = has_failed;
        if (process->build || process->step)
            add_accesses(process->build ? process->build->touched : process->step->touched, table,
                         i);
    }
    return builds;
}

char *step_command(const struct step *step)
{
    char **words = step->image ? step->image->arguments : NULL;
    size_t count = words ? g_strv_length(words) : 0;
    if (count >= 3 && g_str_has_suffix(words[0], "sh") && words[count - 2][0] == '-' &&
        g_str_has_suffix(words[count - 2], "c"))
        return g_strdup(words[count - 1]);
    return words ? text_shell_command(words) : g_strdup("");
}

struct touch_walk touch_walk_start(GHashTable *touched)
{
    struct touch_walk walk = {0};
    g_hash_table_iter_init(&walk.position, touched);
    return walk;
}

bool touch_walk_next(struct touch_walk *walk, uint32_t ways)
{
    for (void *node, *found; g_hash_table_iter_next(&walk->position, &node, &found);) {
        walk->node = GPOINTER_TO_UINT(node);
        walk->ways = GPOINTER_TO_UINT(found);
        if (walk->ways & ways)
            return true;
    }
    return false;
}
