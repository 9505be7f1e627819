#include "view/files/file_view.h"

#include "view/builder.h"
#include "view/files/folding.h"

static void add_amount(struct view *view, uint32_t node, struct file_amount amount)
{
    for (size_t i = 0; i < view->metric_count; i++) {
        struct view_metric *metric = &view->metrics[i];
        metric->self[node] =
            metric_add(metric->self[node], metric->unit == UNIT_BYTES ? amount.size : amount.count);
    }
}

/* A path without bytes stays, but one that is the same in the base does not. */
static bool is_shown(const struct file_set *set, uint32_t entry)
{
    struct file_amount amount = file_entry_amount(&set->entries[entry], set->wanted);
    return amount.count || amount.size;
}

enum need {
    NEED_NODE = 1,
    NEED_SLASH = 2, /* the node stands for all that is below it */
};

static uint8_t *find_needs(const struct file_set *set, const uint32_t *rows)
{
    uint8_t *needs = g_malloc0(set->count);
    for (uint32_t entry = set->count; entry--;) {
        if (is_shown(set, entry))
            needs[rows ? rows[entry] : entry] |=
                NEED_NODE | (rows && rows[entry] != entry ? NEED_SLASH : 0);
        if (needs[entry] && !set->entries[entry].alias)
            needs[set->entries[entry].parent] |= NEED_NODE;
    }
    return needs;
}

static gboolean add_node(struct builder *builder, const struct file_entry *entry, unsigned needs,
                         uint32_t *node, GError **error)
{
    const char *name = entry->alias ?: entry->name;
    uint8_t matched;
    if (!filter_match_text(&builder->view->query->filter, name, &matched, error))
        return FALSE;
    if (needs & NEED_SLASH)
        *node = builder_bucket(builder, *node, *name ? name : ".", "/");
    else if (*name && !(matched & FILTER_HIDE))
        *node = builder_component(builder, *node, name, entry->facts.type == FILE_TYPE_DIRECTORY);
    return TRUE;
}

static gboolean add_tree(struct builder *builder, const struct file_set *set, GError **error)
{
    g_autofree uint32_t *rows =
        set->query->paths.shape == PATHS_FOLDED_TREE ? file_set_fold(set, set->wanted) : NULL;
    g_autofree uint8_t *needs = find_needs(set, rows);
    g_autofree uint32_t *nodes = g_new0(uint32_t, set->count);
    for (uint32_t i = 0; i < set->count; i++) {
        const struct file_entry *entry = &set->entries[i];
        nodes[i] = entry->alias && (!rows || rows[i] == i) ? 0 : nodes[entry->parent];
        if (needs[i] && !add_node(builder, entry, needs[i], &nodes[i], error))
            return FALSE;
        if (!is_shown(set, i))
            continue;
        const char *top = entry->alias ? "." : i ? "[hidden]" : "/";
        uint32_t node = nodes[i] ?: builder_named_row(builder, top);
        add_amount(builder->view, node, file_entry_amount(entry, set->wanted));
    }
    return TRUE;
}

static void add_total(struct builder *builder, const struct file_set *set)
{
    struct file_amount total = {0};
    for (uint32_t entry = 0; entry < set->count; entry++)
        file_amount_add(&total, file_entry_amount(&set->entries[entry], set->wanted));
    add_amount(builder->view, builder_named_row(builder, "/"), total);
}

struct view *file_view_new(struct selection *selection, GError **error)
{
    const struct query *query = selection->query;
    bool is_total = query->paths.shape == PATHS_TOTAL;
    unsigned wanted = file_profiles_parse(query->profile ?: selection->profile);
    struct file_set *set = file_set_new(selection, wanted, error);
    if (!set)
        return NULL;
    if (query->all_metrics) {
        selection_add_metric(selection, *metric_find("size"));
        selection_add_metric(selection, *metric_find("count"));
    }
    OWNED(builder) builder = builder_new(selection);
    builder->view->files = set;
    if (wanted & (wanted - 1))
        builder->view->profile = query->profile;
    if (is_total)
        add_total(builder, set);
    return is_total || add_tree(builder, set, error) ? builder_finish(builder) : NULL;
}
