#include "view/overview_pages.h"

#include <string.h>

#include "base/text.h"
#include "view/style.h"

enum {
    DEFAULT_ROWS = 30,
    CELL_WIDTH = 10,
    INDENT = 2,
    LEAST_NAME_WIDTH = 28,
    MOST_COLUMNS = 7,
};

const char *const pages_overview_metrics[MOST_COLUMNS + 1] = {
    "rss", "pss", "uss", "written", "swap", "hugetlb", "exclusive",
};

struct table {
    const struct view *view;
    struct output *output;
    const struct view_metric *columns[MOST_COLUMNS];
    size_t column_count;
    bool *shown; /* for each node */
};

static const struct view_metric *find_metric(const struct view *view, const char *name)
{
    for (size_t i = 0; i < view->metric_count; i++)
        if (g_str_equal(view->metrics[i].name, name))
            return &view->metrics[i];
    return NULL;
}

static int64_t total_of(const struct view *view, const char *name)
{
    const struct view_metric *metric = find_metric(view, name);
    return metric ? metric->total[0] : METRIC_UNKNOWN;
}

/* pss ranks best, since it adds up. Where some of it is unknown, rss does. */
static struct view *build_view(const struct query *plain, GError **error)
{
    struct query query = *plain;
    query.all_metrics = true;
    struct view *view = query_run(&query, error);
    const struct view_metric *rss = view ? find_metric(view, "rss") : NULL;
    if (rss && view->metrics[0].total[0] == METRIC_UNKNOWN) {
        struct view_metric first = view->metrics[0];
        view->metrics[0] = *rss;
        view->metrics[rss - view->metrics] = first;
    }
    return view;
}

static void choose_columns(struct table *table)
{
    size_t room = style_room(table->output, 0);
    for (const char *const *name = pages_overview_metrics; *name; name++) {
        const struct view_metric *metric = find_metric(table->view, *name);
        bool is_rare = g_strv_contains((const char *[]){"swap", "hugetlb", NULL}, *name);
        if (!metric || (is_rare && metric->total[0] == 0) ||
            (g_str_equal(*name, "exclusive") && metric->total[0] == METRIC_UNKNOWN))
            continue;
        if (table->column_count < 2 ||
            (table->column_count + 1) * CELL_WIDTH + INDENT + LEAST_NAME_WIDTH <= room)
            table->columns[table->column_count++] = metric;
    }
}

static int64_t rank_of(const struct view *view, uint32_t node)
{
    const struct view_metric *swap = find_metric(view, "swap");
    const struct view_metric *hugetlb = find_metric(view, "hugetlb");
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
static void choose_rows(struct table *table, const struct view_walk *walk)
{
    const struct view *view = table->view;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (uint32_t node = 1; node < view->node_count; node++)
        if (rank_of(view, node) > 0 && !adds_nothing(walk, node))
            g_array_append_val(candidates, ((struct candidate){rank_of(view, node), node}));
    g_array_sort(candidates, compare_candidates);
    table->shown[0] = true;
    for (size_t i = 0; i < MIN(candidates->len, output_limit(table->output, DEFAULT_ROWS)); i++)
        table->shown[g_array_index(candidates, struct candidate, i).node] = true;
}

static void print_row(const struct table *table, const int64_t *values, size_t depth,
                      enum style style, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++) {
        bool faint = style == STYLE_FAINT || values[i] == 0 || values[i] == METRIC_UNKNOWN;
        enum style figures = table->columns[i] == table->view->metrics ? STYLE_ACCENT : STYLE_PLAIN;
        style_print(table->output, faint ? STYLE_FAINT : figures, "%*s", CELL_WIDTH,
                    style_amount(UNIT_BYTES, values[i], false).text);
    }
    size_t indent = INDENT * MAX(depth, 1);
    g_autofree char *fitted =
        style_name(name, style_room(table->output, table->column_count * CELL_WIDTH + indent));
    style_print(table->output, style, "%*s%s", (int)indent, "", fitted);
    g_string_append_c(table->output->text, '\n');
}

static void print_node(const struct table *table, uint32_t node, size_t depth)
{
    int64_t values[MOST_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++)
        values[i] = table->columns[i]->total[node];
    print_row(table, values, depth, node ? STYLE_PLAIN : STYLE_STRONG,
              node ? view_frame_of(table->view, node)->label : "total");
}

/* Where some of a node's children have a line, the others get one between them. */
static void print_rest(const struct table *table, const struct view_walk *walk)
{
    int64_t values[MOST_COLUMNS] = {0};
    size_t hidden = 0, shown = 0;
    for (uint32_t child = walk->first_child[walk->node]; child; child = walk->next_sibling[child]) {
        shown += table->shown[child];
        hidden += !table->shown[child] && rank_of(table->view, child) > 0;
        for (size_t i = 0; !table->shown[child] && i < table->column_count; i++)
            values[i] = metric_add(values[i], table->columns[i]->total[child]);
    }
    g_autofree char *name = g_strdup_printf("[%zu more]", hidden);
    if (shown && hidden)
        print_row(table, values, walk->depth + 1, STYLE_FAINT, name);
}

static void print_table(const struct view *view, struct output *output)
{
    g_autofree bool *shown = g_new0(bool, view->node_count);
    struct table table = {.view = view, .output = output, .shown = shown};
    OWNED(view_walk) walk = view_walk_new(view, VIEW_LARGEST_FIRST);
    choose_columns(&table);
    choose_rows(&table, walk);
    for (size_t i = 0; i < table.column_count; i++)
        style_print(output, STYLE_STRONG, "%*s", CELL_WIDTH, table.columns[i]->name);
    g_string_append_c(output->text, '\n');
    while (view_walk_next(walk) && output_drain(output)) {
        if (walk->leaving && shown[walk->node])
            print_rest(&table, walk);
        else if (shown[walk->node])
            print_node(&table, walk->node, walk->depth);
        else if (!walk->leaving)
            view_walk_skip_children(walk);
    }
}

static void print_reclaimable(const struct view *view, size_t processes, struct output *output)
{
    int64_t exclusive = total_of(view, "exclusive");
    bool known = exclusive != METRIC_UNKNOWN;
    g_autofree char *whom = processes > 1 ? g_strdup_printf("these %zu processes", processes)
                                          : g_strdup(processes ? "this process" : "them all");
    g_autofree char *text = g_strdup_printf(
        "ending %s would unmap %s%s that nothing else maps", whom, known ? "" : "at least ",
        style_amount(UNIT_BYTES, known ? exclusive : total_of(view, "uss"), false).text);
    style_paragraph(output, STYLE_STRONG, "exclusive", text);
}

static bool has_kind(const struct view *view, enum frame_kind kind)
{
    for (uint32_t frame = 1; frame < view->frame_count; frame++)
        if (view->frames[frame].kind == kind)
            return true;
    return false;
}

/* The pid of the largest process at the top of the tree, or NULL. */
static char *largest_process(const struct view *view)
{
    OWNED(view_walk) walk = view_walk_new(view, VIEW_LARGEST_FIRST);
    const struct view_frame *frame = view_frame_of(view, walk->first_child[0]);
    const char *pid = frame->kind == FRAME_PROCESS ? strrchr(frame->name, ' ') : NULL;
    return pid ? g_strndup(pid + 1, strspn(pid + 1, G_CSET_DIGITS)) : NULL;
}

/* Without a file to report on, the way on is to look again, one level deeper. */
static void print_next_command(const struct view *view, char *const *command, struct output *output)
{
    g_autofree char *pid = largest_process(view);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; command[i] && !g_str_equal(command[i], "--by") && !(pid && i == 2); i++) {
        text_append_shell(text, command[i]);
        g_string_append_c(text, ' ');
    }
    if (pid)
        g_string_append_printf(text, "%s ", pid);
    g_string_append(text, has_kind(view, FRAME_SECTION) || has_kind(view, FRAME_SYMBOL)
                              ? "--by file,section,symbol"
                              : "--by file,section");
    if (has_kind(view, FRAME_SYMBOL))
        g_string_append(text, " --metric written --format tree");
    style_print(output, STYLE_STRONG, "next:");
    style_print(output, STYLE_PLAIN, " %s\n", text->str);
}

gboolean pages_overview_write(const struct query *query, struct output *output, GError **error)
{
    OWNED(view) view = build_view(query, error);
    if (!view)
        return FALSE;
    const GPtrArray *recordings = query->shown.recordings;
    const struct recording *first = recordings->pdata[0];
    g_string_append_c(output->text, '\n');
    print_table(view, output);
    g_string_append_c(output->text, '\n');
    style_paragraph(output, STYLE_FAINT, "key",
                    "rss is in RAM; pss splits shared pages; uss is not shared; written is "
                    "private and changed");
    if (recordings->len == 1)
        print_reclaimable(view, first->images->len, output);
    style_notes(output, view->notes, true);
    if (!first->source && first->command)
        print_next_command(view, first->command, output);
    return TRUE;
}
