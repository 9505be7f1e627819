#include "view/pages_summary.h"

#include "view/catalogue.h"
#include "view/style.h"

const char *const pages_overview_metrics[PAGES_MOST_COLUMNS + 1] = {
    "rss", "pss", "uss", "written", "swap", "hugetlb", "exclusive",
};

/* pss ranks best, since it adds up. Where some of it is unknown, rss does. */
static struct view *build_view(struct query *query, GError **error)
{
    query->all_metrics = true;
    struct view *view = query_run(query, error);
    const struct view_metric *rss = view ? view_find_metric(view, "rss") : NULL;
    if (rss && view->metrics[0].total[0] == METRIC_UNKNOWN) {
        struct view_metric first = view->metrics[0];
        view->metrics[0] = *rss;
        view->metrics[rss - view->metrics] = first;
    }
    return view;
}

static void choose_columns(struct pages_summary *summary, size_t most)
{
    for (const char *const *name = pages_overview_metrics; *name; name++) {
        const struct view_metric *metric = view_find_metric(summary->view, *name);
        bool is_rare = g_strv_contains((const char *[]){"swap", "hugetlb", NULL}, *name);
        if (!metric || (is_rare && metric->total[0] == 0) ||
            (g_str_equal(*name, "exclusive") && metric->total[0] == METRIC_UNKNOWN))
            continue;
        if (summary->column_count < most)
            summary->columns[summary->column_count++] = metric;
    }
}

static int64_t rank_of(const struct view *view, uint32_t node)
{
    const struct view_metric *swap = view_find_metric(view, "swap");
    const struct view_metric *hugetlb = view_find_metric(view, "hugetlb");
    int64_t outside = metric_add(swap ? view_magnitude(swap->total[node]) : 0,
                                 hugetlb ? view_magnitude(hugetlb->total[node]) : 0);
    return metric_add(view_magnitude(view->metrics[0].total[node]), outside);
}

struct candidate {
    int64_t rank;
    uint32_t node;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->rank != b->rank ? (a->rank < b->rank) - (a->rank > b->rank)
                              : (a->node > b->node) - (a->node < b->node);
}

/* Such as [no section] under [heap]: it would only repeat its parent's line. */
static bool adds_nothing(const struct view_walk *walk, uint32_t node)
{
    uint32_t parent = walk->view->nodes[node].parent;
    for (; node; node = walk->first_child[node]) {
        const struct view_frame *frame = view_frame_of(walk->view, node);
        if (!parent || walk->first_child[parent] != node || walk->next_sibling[node] ||
            frame->kind < FRAME_SEGMENT || frame->name[0] != '[')
            return false;
        parent = node;
    }
    return true;
}

/* The largest nodes. No node is larger than its parent, so they form a tree. */
static bool *choose_rows(const struct view_walk *walk, size_t most)
{
    const struct view *view = walk->view;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (uint32_t node = 1; node < view->node_count; node++)
        if (rank_of(view, node) > 0 && !adds_nothing(walk, node))
            g_array_append_val(candidates, ((struct candidate){rank_of(view, node), node}));
    g_array_sort(candidates, compare_candidates);
    bool *shown = g_new0(bool, view->node_count);
    shown[0] = true;
    for (size_t i = 0; i < MIN(candidates->len, most); i++)
        shown[g_array_index(candidates, struct candidate, i).node] = true;
    return shown;
}

static void add_node(struct pages_summary *summary, const struct view_walk *walk)
{
    struct pages_line line = {walk->node ? view_frame_of(walk->view, walk->node)->label : "total",
                              .depth = walk->depth};
    for (size_t i = 0; i < summary->column_count; i++)
        line.values[i] = summary->columns[i]->total[walk->node];
    g_array_append_val(summary->lines, line);
}

/* Where some of a node's children have a line, the others get one between them. */
static void add_rest(struct pages_summary *summary, const struct view_walk *walk, const bool *shown)
{
    struct pages_line line = {.depth = walk->depth + 1, .is_rest = true};
    size_t hidden = 0, listed = 0;
    for (uint32_t child = walk->first_child[walk->node]; child; child = walk->next_sibling[child]) {
        listed += shown[child];
        hidden += !shown[child] && rank_of(walk->view, child) > 0;
        for (size_t i = 0; !shown[child] && i < summary->column_count; i++)
            line.values[i] = metric_add(line.values[i], summary->columns[i]->total[child]);
    }
    if (!listed || !hidden)
        return;
    g_autofree char *name = g_strdup_printf("[%zu more]", hidden);
    line.name = g_string_chunk_insert(walk->view->text, name);
    g_array_append_val(summary->lines, line);
}

static void add_lines(struct pages_summary *summary, size_t most)
{
    OWNED(view_walk) walk = view_walk_new(summary->view, VIEW_LARGEST_FIRST);
    g_autofree bool *shown = choose_rows(walk, most);
    while (view_walk_next(walk)) {
        if (walk->leaving && shown[walk->node])
            add_rest(summary, walk, shown);
        else if (shown[walk->node])
            add_node(summary, walk);
        else if (!walk->leaving)
            view_walk_skip_children(walk);
    }
}

static char *describe_reclaimable(const struct view *view, size_t processes)
{
    int64_t exclusive = view_total(view, "exclusive", 0);
    bool known = exclusive != METRIC_UNKNOWN;
    g_autofree char *whom = processes > 1 ? g_strdup_printf("these %zu processes", processes)
                                          : g_strdup(processes ? "this process" : "them all");
    return g_strdup_printf(
        "ending %s would unmap %s%s that nothing else maps", whom, known ? "" : "at least ",
        style_amount(UNIT_BYTES, known ? exclusive : view_total(view, "uss", 0), false).text);
}

struct pages_summary *pages_summary_new(const struct query *query, size_t most_columns,
                                        size_t most_rows, GError **error)
{
    OWNED(pages_summary) summary = g_new(struct pages_summary, 1);
    *summary = (struct pages_summary){
        *query, .lines = g_array_new(FALSE, FALSE, sizeof(struct pages_line))};
    summary->view = build_view(&summary->query, error);
    if (!summary->view)
        return NULL;
    choose_columns(summary, most_columns);
    add_lines(summary, most_rows);
    const struct recording *first = query->shown.recordings->pdata[0];
    if (query->shown.recordings->len == 1 && !recording_is_merge(first))
        summary->reclaimable = describe_reclaimable(summary->view, first->images->len);
    return g_steal_pointer(&summary);
}

void pages_summary_free(struct pages_summary *summary)
{
    g_clear_pointer(&summary->view, view_free);
    g_array_unref(summary->lines);
    g_free(summary->reclaimable);
    g_free(summary);
}
