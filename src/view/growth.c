#include "view/growth.h"

#include "view/kinds.h"
#include "view/sites.h"

enum {
    /* Growth is even if its falls are no more than this part of its rises. */
    FALLS_PART = 10,
    SLOWEST_A_SECOND = 1024,
};

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double seconds_between(const struct view *view, size_t first, size_t last)
{
    double nanoseconds = (double)view->snapshots[last].time - (double)view->snapshots[first].time;
    return MAX(nanoseconds, 1) / 1e9;
}

static struct growth growth_of(const struct view *view, uint32_t node)
{
    size_t intervals = view->snapshot_count - 1;
    struct growth growth = {node, .change = view_series_change(view, node)};
    if (growth.change <= 0)
        return growth;
    growth.lacks_times = view->snapshots[intervals].time == view->snapshots[0].time;
    g_autofree double *rates = g_new(double, intervals);
    double rises = 0, falls = 0, largest = 0;
    for (size_t i = 0; i < intervals; i++) {
        double step = (double)view_series(view, i + 1)->total[node] -
                      (double)view_series(view, i)->total[node];
        rises += MAX(step, 0);
        falls += MAX(-step, 0);
        largest = MAX(largest, step);
        rates[i] = step / seconds_between(view, i, i + 1);
    }
    qsort(rates, intervals, sizeof *rates, compare_doubles);
    double median = rates[(intervals - 1) / 2];
    growth.shape = falls * FALLS_PART > rises    ? GROWTH_UNEVEN
                   : median > 0 && intervals > 1 ? GROWTH_STEADY
                   : largest > 0.8 * rises       ? GROWTH_JUMP
                                                 : GROWTH_STEPS;
    growth.rate = growth.shape == GROWTH_STEADY
                      ? median
                      : (double)growth.change / seconds_between(view, 0, intervals);
    return growth;
}

/* Steps and jumps are both memory that stayed, so between them the amount decides. */
static int rank_of(enum growth_shape shape)
{
    return shape == GROWTH_STEPS ? GROWTH_JUMP : (int)shape;
}

static int compare_growth(const void *left, const void *right)
{
    const struct growth *a = left, *b = right;
    return rank_of(b->shape) - rank_of(a->shape) ?: compare_doubles(&b->rate, &a->rate);
}

/*
 * A node is split into its callers if they show steady growth that its own total hides, or that is
 * only a part of its growth: a leak and a cache can allocate in one function.
 */
static bool *choose_splits(const struct view *view, const struct growth *growths)
{
    bool *split = g_new0(bool, view->node_count);
    g_autofree double *steady_below = g_new0(double, view->node_count);
    g_autofree double *other_below = g_new0(double, view->node_count);
    for (uint32_t node = view->node_count - 1; node > 0; node--) {
        bool is_steady = growths[node].shape == GROWTH_STEADY;
        split[node] =
            steady_below[node] > 0 && (!is_steady || other_below[node] > steady_below[node]);
        double change = (double)view_magnitude(growths[node].change);
        uint32_t parent = view->nodes[node].parent;
        steady_below[parent] += split[node] ? steady_below[node] : is_steady ? change : 0;
        other_below[parent] += split[node] ? other_below[node] : is_steady ? 0 : change;
    }
    return split;
}

static bool is_our_own(const struct view *owners, uint32_t node)
{
    while (owners->nodes[node].parent)
        node = owners->nodes[node].parent;
    return kind_find(view_frame_of(owners, node)->name) == KIND_PROCLENS;
}

GArray *growth_rank(const struct view *owners)
{
    g_autofree struct growth *growths = g_new0(struct growth, owners->node_count);
    for (uint32_t node = 1; node < owners->node_count; node++)
        growths[node] = growth_of(owners, node);
    g_autofree bool *split = choose_splits(owners, growths);
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(struct growth));
    split[0] = true;
    for (uint32_t node = 1; node < owners->node_count; node++) {
        bool is_reached = split[owners->nodes[node].parent];
        split[node] = is_reached && (split[node] || sites_is_group(owners, node));
        if (is_reached && !split[node] && growths[node].shape && !is_our_own(owners, node))
            g_array_append_val(ranked, growths[node]);
    }
    g_array_sort(ranked, compare_growth);
    return ranked;
}

struct unit_text growth_describe_pace(struct growth growth)
{
    struct unit_text pace;
    if (growth.shape < GROWTH_STEADY || growth.lacks_times) {
        static const char *const shapes[] = {[GROWTH_UNEVEN] = "up and down",
                                             [GROWTH_JUMP] = "in one jump",
                                             [GROWTH_STEPS] = "in steps",
                                             [GROWTH_STEADY] = "steadily"};
        g_strlcpy(pace.text, shapes[growth.shape], sizeof pace.text);
        return pace;
    }
    bool is_slow = growth.rate < SLOWEST_A_SECOND;
    double amount = MIN(is_slow ? growth.rate * 3600 : growth.rate, 0x1p62);
    g_snprintf(pace.text, sizeof pace.text, "%s/%s", unit_format(UNIT_BYTES, (int64_t)amount).text,
               is_slow ? "h" : "s");
    return pace;
}

const char *growth_title(const struct view *owners, const GArray *ranked)
{
    if (!ranked->len)
        return "Nothing grew";
    if (g_array_index(ranked, struct growth, 0).shape == GROWTH_STEADY)
        return "What grew, steady growth first";
    return owners->snapshot_count > 2 ? "What grew, none of it steadily" : "What grew";
}

struct growth_gains *growth_gains_new(const struct view *owners)
{
    struct growth_gains *gains = g_new(struct growth_gains, 1);
    int64_t *self = g_new0(int64_t, owners->node_count),
            *total = g_new0(int64_t, owners->node_count);
    for (uint32_t node = 0; node < owners->node_count; node++) {
        total[node] = MAX(view_series_change(owners, node), 0);
        self[node] = MAX(view_series_own_change(owners, node), 0);
    }
    gains->metric = (struct view_metric){.self = self, .total = total};
    return gains;
}

void growth_gains_free(struct growth_gains *gains)
{
    g_free(gains->metric.self);
    g_free(gains->metric.total);
    g_free(gains);
}
