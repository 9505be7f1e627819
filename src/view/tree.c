/*
 * The tree from the root down. An only child stands right below its parent, so that deep stacks fit
 * the screen; the lines branch where the paths do. Small branches share one row.
 */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "view/format.h"
#include "view/style.h"

enum {
    /* By default a tree has this many rows, and any others that hold a hundredth of it. */
    DEFAULT_ROWS = 100,
    AMOUNT_WIDTH = 11,
    SHARE_WIDTH = 7,
    GUIDE_WIDTH = 2,
};

struct drawing {
    const struct view *view;
    struct output *output;
    const struct view_walk *walk;
    const bool *shown;
    GString *branches; /* for each fork above: '|' if more of its branches follow, else ' ' */
    int amount_width;
};

/* Gains and losses both count, so that a node whose children cancel out is still opened. */
static double *weigh_nodes(const struct view *view)
{
    double *weights = g_new0(double, view->node_count);
    for (uint32_t node = view->node_count - 1; node > 0; node--) {
        int64_t self = view->metrics[0].self[node];
        weights[node] += self == METRIC_UNKNOWN ? 1 : fabs((double)self);
        weights[view->nodes[node].parent] += weights[node];
    }
    return weights;
}

static int compare_weights(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

/* The `rank` largest weights, in order. Few of millions get past the bar, so little is sorted. */
static GArray *largest_weights(const double *weights, size_t count, size_t rank)
{
    GArray *largest = g_array_new(FALSE, FALSE, sizeof(double));
    double bar = -1;
    for (size_t i = 0; i < count; i++) {
        if (weights[i] > bar)
            g_array_append_val(largest, weights[i]);
        if (largest->len >= 2 * rank || i == count - 1) {
            g_array_sort(largest, compare_weights);
            g_array_set_size(largest, rank);
            bar = g_array_index(largest, double, rank - 1);
        }
    }
    return largest;
}

/* A parent weighs at least as much as its child and comes first, so it is chosen too. */
static bool *choose_nodes(const struct view *view, const struct output *output)
{
    g_autofree double *weights = weigh_nodes(view);
    size_t rows = MIN(output_limit(output, DEFAULT_ROWS), view->node_count), ties = 0;
    g_autoptr(GArray) largest = largest_weights(weights, view->node_count, rows);
    double bar = g_array_index(largest, double, rows - 1);
    for (size_t i = 0; i < rows; i++)
        ties += g_array_index(largest, double, i) == bar;
    bool *shown = g_new(bool, view->node_count);
    for (uint32_t node = 0; node < view->node_count; node++) {
        bool wins_tie = weights[node] == bar && ties;
        ties -= wins_tie;
        shown[node] = weights[node] > bar || wins_tie ||
                      (!output->limit && weights[node] >= weights[0] / 100);
    }
    return shown;
}

static void print_amount(const struct drawing *drawing, enum style style, int64_t value)
{
    const struct view *view = drawing->view;
    struct unit_text amount = style_amount(view->metrics[0].unit, value, view->compared);
    int padding = MAX(drawing->amount_width - (int)text_width(amount.text), 1);
    style_print(drawing->output, style, "%*s%s", padding, "", amount.text);
}

/* Returns the columns that it took. Guides that would take over half of `room` lose their left. */
static size_t print_guides(const struct drawing *drawing, bool forks, size_t room)
{
    const GString *branches = drawing->branches;
    size_t count = MIN(branches->len, MIN(room, 200) / 2 / GUIDE_WIDTH);
    g_autoptr(GString) guides = g_string_new(NULL);
    for (size_t i = branches->len - count; i < branches->len; i++) {
        bool continues = branches->str[i] == '|';
        if (i && !guides->len)
            g_string_append(guides, "… ");
        else if (forks && i == branches->len - 1)
            g_string_append(guides, continues ? "├ " : "└ ");
        else
            g_string_append(guides, continues ? "│ " : "  ");
    }
    style_print(drawing->output, STYLE_FAINT, "  %s", guides->str);
    return count * GUIDE_WIDTH;
}

static void print_row(const struct drawing *drawing, const char *label, int64_t total, int64_t self,
                      bool forks)
{
    struct output *output = drawing->output;
    int64_t whole = drawing->view->compared ? 0 : drawing->view->metrics[0].total[0];
    print_amount(drawing, STYLE_ACCENT, total);
    style_print(output, STYLE_FAINT, "%*s", SHARE_WIDTH, style_share(total, whole).text);
    if (self)
        print_amount(drawing, STYLE_PLAIN, self);
    else
        style_print(output, STYLE_PLAIN, "%*s", drawing->amount_width, "");
    size_t room = style_room(output, 2 * (size_t)drawing->amount_width + SHARE_WIDTH + 2);
    g_autofree char *name = style_name(label, room - print_guides(drawing, forks, room));
    style_print(output, STYLE_PLAIN, "%s\n", name);
}

static bool has_siblings(const struct drawing *drawing, uint32_t node)
{
    const struct view_walk *walk = drawing->walk;
    return node && walk->next_sibling[walk->first_child[drawing->view->nodes[node].parent]];
}

/* Whether a row follows among the siblings: a later one, or the row for those that are left out. */
static bool has_later_row(const struct drawing *drawing, uint32_t node)
{
    const struct view_walk *walk = drawing->walk;
    if (walk->next_sibling[node])
        return true;
    uint32_t sibling = walk->first_child[drawing->view->nodes[node].parent];
    while (sibling && drawing->shown[sibling])
        sibling = walk->next_sibling[sibling];
    return sibling != 0;
}

static void enter(const struct drawing *drawing, uint32_t node)
{
    const struct view_metric *metric = &drawing->view->metrics[0];
    bool forks = has_siblings(drawing, node);
    if (forks)
        g_string_append_c(drawing->branches, has_later_row(drawing, node) ? '|' : ' ');
    print_row(drawing, view_frame_of(drawing->view, node)->label, metric->total[node],
              metric->self[node], forks);
}

static void leave(const struct drawing *drawing, uint32_t node)
{
    GString *branches = drawing->branches;
    size_t omitted = 0, outer = branches->len - has_siblings(drawing, node);
    int64_t total = 0;
    uint32_t last = 0;
    for (uint32_t child = drawing->walk->first_child[node]; child;
         child = drawing->walk->next_sibling[child]) {
        if (!drawing->shown[child]) {
            omitted++;
            last = child;
            total = metric_add(total, drawing->view->metrics[0].total[child]);
        }
    }
    if (omitted) {
        g_autofree char *label =
            omitted == 1
                ? g_strdup_printf("[1 more: %s]", view_frame_of(drawing->view, last)->label)
                : g_strdup_printf("[%zu more]", omitted);
        g_string_append_c(branches, ' ');
        print_row(drawing, label, total, 0, true);
    }
    g_string_truncate(branches, outer);
}

gboolean tree_write(const struct view *view, struct output *output, GError **error)
{
    if (view->classified)
        return buckets_write(view, output, error);
    const struct view_metric *metric = &view->metrics[0];
    g_autofree bool *shown = choose_nodes(view, output);
    g_autoptr(GString) branches = g_string_new(NULL);
    OWNED(view_walk) walk = view_walk_new(view, VIEW_LARGEST_FIRST);
    int widest = (int)strlen(style_amount(metric->unit, metric->total[0], true).text) + 1;
    struct drawing drawing = {view, output, walk, shown, branches, MAX(AMOUNT_WIDTH, widest)};
    style_heading(output, view);
    style_print(output, STYLE_STRONG, "%*s%*s%*s  name", drawing.amount_width, "total", SHARE_WIDTH,
                view->compared ? "" : "%", drawing.amount_width, "self");
    g_string_append_c(output->text, '\n');
    while (view_walk_next(walk) && output_drain(output)) {
        if (!shown[walk->node])
            view_walk_skip_children(walk);
        else if (walk->leaving)
            leave(&drawing, walk->node);
        else
            enter(&drawing, walk->node);
    }
    return TRUE;
}
