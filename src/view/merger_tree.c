#include "view/merger_tree.h"

#include "base/hash.h"
#include "view/catalogue.h"
#include "view/numbering.h"

struct merger_tree {
    struct profile profile; /* with its metrics, and no rows yet */
    struct tree_writer writer;
    GHashTable *children; /* by parent and frame */
    GArray *values;       /* for each node, one for each metric */
};

struct frame_copier frame_copier_make(struct frames *to)
{
    return (struct frame_copier){.to = to, .frames = numbering_new(), .modules = numbering_new()};
}

void frame_copier_clear(struct frame_copier *copier)
{
    g_hash_table_unref(copier->frames);
    g_hash_table_unref(copier->modules);
    g_free(copier->copies);
}

void frame_copier_begin(struct frame_copier *copier, const struct frames *from)
{
    g_free(copier->copies);
    copier->from = from;
    copier->copies = g_new0(uint32_t, from->list->len);
}

static uint32_t copy_string(struct frame_copier *copier, uint32_t string)
{
    return frames_intern(copier->to, frames_string(copier->from, string));
}

static uint32_t copy_module(struct frame_copier *copier, uint32_t index)
{
    struct module module = *frames_module(copier->from, index);
    module.path = copy_string(copier, module.path);
    module.build_id = copy_string(copier, module.build_id);
    uint32_t next = copier->to->modules->len;
    uint32_t copy = numbering_find(copier->modules, &module, sizeof module, next);
    return copy == next ? frames_add_module(copier->to, module) : copy;
}

/* The frame that it was inlined into has its copy already. */
static uint32_t copy_one(struct frame_copier *copier, uint32_t index)
{
    struct frame frame = *frames_get(copier->from, index);
    frame.name = copy_string(copier, frame.name);
    frame.file = copy_string(copier, frame.file);
    frame.attributes = copy_string(copier, frame.attributes);
    frame.module = frame.module ? copy_module(copier, frame.module) : 0;
    frame.inlined_into = copier->copies[frame.inlined_into];
    uint64_t key[] = {frame.address, frame.kind,   frame.name,       frame.file,
                      frame.line,    frame.module, frame.attributes, frame.inlined_into};
    uint32_t next = copier->to->list->len;
    uint32_t copy = numbering_find(copier->frames, key, sizeof key, next);
    return copy == next ? frames_add(copier->to, frame) : copy;
}

static uint32_t copy_frame(struct frame_copier *copier, uint32_t index)
{
    if (copier->copies[index])
        return copier->copies[index];
    g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t at = index; at && !copier->copies[at];
         at = frames_get(copier->from, at)->inlined_into)
        g_array_append_val(chain, at);
    for (size_t i = chain->len; i--;)
        copier->copies[g_array_index(chain, uint32_t, i)] =
            copy_one(copier, g_array_index(chain, uint32_t, i));
    return copier->copies[index];
}

struct merger_tree *merger_tree_new(const struct profile *model, uint32_t image)
{
    struct merger_tree *tree = g_new(struct merger_tree, 1);
    *tree = (struct merger_tree){
        .profile = profile_make(model->name, image, 0, 0),
        .children = g_hash_table_new(hash_wide_number, NULL),
        .values = g_array_new(FALSE, TRUE, sizeof(int64_t)),
    };
    for (size_t i = 0; i < model->metrics->len; i++) {
        struct metric metric = profile_metric_describe(model, i);
        profile_add_metric(&tree->profile, &metric, (struct column){0});
    }
    return tree;
}

static uint32_t find_child(struct merger_tree *tree, uint32_t parent, uint32_t frame)
{
    void *link = hash_key_of_pair(parent, frame);
    uint32_t node = GPOINTER_TO_UINT(g_hash_table_lookup(tree->children, link));
    if (!node) {
        node = tree_writer_add(&tree->writer, parent, frame);
        g_hash_table_insert(tree->children, link, GUINT_TO_POINTER(node));
    }
    return node;
}

void merger_tree_add(struct merger_tree *tree, const struct rows *rows, struct frame_copier *copier)
{
    if (!rows->count)
        return;
    const struct tree_node *nodes = rows->tree->node;
    g_autofree bool *needed = rows_mark_paths(rows);
    g_autofree uint32_t *merged = g_new0(uint32_t, rows->tree->count);
    for (uint32_t node = 1; node < rows->tree->count; node++)
        if (needed[node])
            merged[node] =
                find_child(tree, merged[nodes[node].parent], copy_frame(copier, nodes[node].frame));
    size_t width = rows->metric_count;
    g_array_set_size(tree->values, (tree->writer.parents.count + 1) * width);
    for (size_t row = 0; row < rows->count; row++) {
        int64_t *sums = &g_array_index(tree->values, int64_t, merged[rows->nodes[row]] * width);
        for (size_t i = 0; i < width; i++)
            sums[i] = metric_add(sums[i], rows->values[i][row]);
    }
}

void merger_tree_finish(struct merger_tree *tree, struct recording *recording)
{
    GArray *stored = tree->profile.metrics;
    size_t width = stored->len;
    struct column_writer nodes = {0};
    g_autofree struct column_writer *columns = g_new0(struct column_writer, width);
    for (size_t node = 0, last = 0; node * width < tree->values->len; node++) {
        const int64_t *sums = &g_array_index(tree->values, int64_t, node * width);
        int64_t any = 0;
        for (size_t i = 0; i < width; i++)
            any |= sums[i];
        if (!any)
            continue;
        column_writer_add(&nodes, (int64_t)(node - last));
        last = node;
        for (size_t i = 0; i < width; i++)
            column_writer_add(&columns[i], sums[i]);
    }
    for (size_t i = 0; i < width; i++)
        g_array_index(stored, struct profile_metric, i).values = column_writer_finish(&columns[i]);
    tree->profile.nodes = column_writer_finish(&nodes);
    tree->profile.tree = recording_add_tree(recording, tree_writer_finish(&tree->writer));
    recording_add_profile(recording, tree->profile);
    g_hash_table_unref(tree->children);
    g_array_unref(tree->values);
    g_free(tree);
}
