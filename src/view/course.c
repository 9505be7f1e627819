/*
 * A column for each moment of every site and caller would not fit. So rows are first only placed,
 * and added up by moment once the few nodes to show are known.
 */
#include "view/course.h"

#include "view/sites.h"

enum {
    /* As parts of the whole: a node that may give way to its callers, and one worth showing. */
    SPLIT_PART = 5,
    SMALLEST_PART = 200,
};

/* A value that a node has from one moment until before another. */
struct span {
    int64_t value;
    uint32_t node;
    uint16_t first, end;
};

struct gathering {
    struct classifier *classifier;
    const uint8_t *matches;
    struct tree_cache cache;
    GArray *spans;
};

/* A snapshot can have a row for each block, so neighbours often share a node. */
static void add_span(GArray *spans, struct span span)
{
    struct span *last = spans->len ? &g_array_index(spans, struct span, spans->len - 1) : NULL;
    if (last && last->node == span.node && last->first == span.first && last->end == span.end)
        last->value = metric_add(last->value, span.value);
    else
        g_array_append_val(spans, span);
}

static gboolean add_spans(struct gathering *gathering, const struct selection *selection,
                          const struct part *part, GError **error)
{
    OWNED(rows) rows = rows_unpack(selection, part, &gathering->cache, error);
    if (!rows)
        return FALSE;
    uint16_t moment = (uint16_t)part->moment;
    if (!rows->values[0])
        g_array_append_vals(gathering->spans, &(struct span){METRIC_UNKNOWN, 0, moment - 1, moment},
                            1);
    rows_filter(rows, &selection->query->filter, gathering->matches);
    if (!rows->count)
        return TRUE;
    g_autofree uint32_t *nodes = g_new(uint32_t, rows->count);
    struct classified_rows input = {rows, &part->recording->frames, gathering->matches};
    if (!gathering->classifier->place(gathering->classifier, input, nodes, error))
        return FALSE;
    for (size_t row = 0; row < rows->count; row++) {
        struct span span = {rows->values[0][row], nodes[row],
                            rows->moments ? rows->moments[row] : moment - 1,
                            rows->moments ? rows->end : moment};
        if (span.first < span.end)
            add_span(gathering->spans, span);
    }
    return TRUE;
}

static gboolean gather(const struct selection *selection, struct builder *builder, GArray *spans,
                       GError **error)
{
    const struct recording *recording = selection->query->shown.recordings->pdata[0];
    g_autofree uint8_t *matches =
        filter_match_frames(&selection->query->filter, &recording->frames, error);
    OWNED(classifier) classifier = site_classifier_new(builder);
    struct gathering gathering = {classifier, matches, .spans = spans};
    gboolean added = matches != NULL;
    for (size_t i = 0; added && i < selection->parts->len; i++) {
        const struct part *part = &g_array_index(selection->parts, struct part, i);
        added = !part->moment || add_spans(&gathering, selection, part, error);
    }
    tree_cache_clear(&gathering.cache);
    return added;
}

/* Values for each band and moment. `bands` has that of each node, or is NULL for one band. */
static int64_t *add_up(const GArray *spans, size_t length, const uint8_t *bands, size_t band_count)
{
    int64_t *values = g_new0(int64_t, band_count * length + 1);
    g_autofree int64_t *changes = g_new0(int64_t, band_count * (length + 1));
    for (size_t i = 0; i < spans->len; i++) {
        struct span span = g_array_index(spans, struct span, i);
        size_t band = bands ? bands[span.node] : 0;
        int64_t *value = &values[band * length + span.first];
        int64_t *change = &changes[band * (length + 1)];
        /* So an unknown value in one snapshot leaves the later ones alone. */
        if (span.end == span.first + 1) {
            *value = metric_add(*value, span.value);
            continue;
        }
        change[span.first] = metric_add(change[span.first], span.value);
        change[span.end] = metric_difference(change[span.end], span.value);
    }
    for (size_t band = 0; band < band_count; band++) {
        int64_t level = 0;
        for (size_t i = 0; i < length; i++) {
            level = metric_add(level, changes[band * (length + 1) + i]);
            values[band * length + i] = metric_add(values[band * length + i], level);
        }
    }
    return values;
}

/* A node weighs its mean plus what it has at the highest moment, so that a brief peak shows too. */
static void weigh(struct view *view, const GArray *spans, size_t length)
{
    g_autofree int64_t *totals = add_up(spans, length, NULL, 1);
    size_t highest = 0;
    for (size_t i = 0; i < length; i++)
        if (totals[i] >= totals[highest])
            highest = i;
    g_autofree double *weights = g_new0(double, view->node_count);
    for (size_t i = 0; i < spans->len; i++) {
        struct span span = g_array_index(spans, struct span, i);
        double share = (double)(span.end - span.first) / (double)length +
                       (span.first <= highest && highest < span.end);
        weights[span.node] += span.value == METRIC_UNKNOWN ? 0 : share * (double)span.value;
    }
    for (uint32_t node = 1; node < view->node_count; node++)
        view->metrics[0].self[node] = (int64_t)CLAMP(weights[node] + 0.5, 0, 0x1p62);
}

/* For each node, whether its children are shown apart from it. */
static bool *choose_splits(const struct view *sites)
{
    const int64_t *total = sites->metrics[0].total;
    bool *split = g_new0(bool, sites->node_count);
    g_autofree uint32_t *large_below = g_new0(uint32_t, sites->node_count);
    for (uint32_t node = sites->node_count - 1; node > 0; node--)
        large_below[sites->nodes[node].parent] +=
            large_below[node] ?: total[node] > total[0] / SMALLEST_PART;
    split[0] = true;
    for (uint32_t node = 1; node < sites->node_count; node++)
        split[node] = split[sites->nodes[node].parent] &&
                      (sites_is_group(sites, node) ||
                       (total[node] > total[0] / SPLIT_PART && large_below[node] > 1));
    return split;
}

/* Returns the band of each node. */
static uint8_t *choose_bands(struct course *course)
{
    const struct view *sites = course->sites;
    const struct view_metric *metric = &sites->metrics[0];
    g_autofree bool *split = choose_splits(sites);
    g_autofree int64_t *weights = g_new0(int64_t, sites->node_count);
    for (uint32_t node = 1; node < sites->node_count; node++)
        if (split[sites->nodes[node].parent])
            weights[node] = split[node] ? metric->self[node] : metric->total[node];
    for (; course->count < COURSE_MOST_SITES; course->count++) {
        uint32_t best = 0;
        for (uint32_t node = 1; node < sites->node_count; node++)
            best = weights[node] > weights[best] ? node : best;
        if (!best || weights[best] <= metric->total[0] / SMALLEST_PART)
            break;
        course->nodes[course->count] = best;
        weights[best] = 0;
    }
    uint8_t *bands = g_new(uint8_t, sites->node_count);
    bands[0] = (uint8_t)course->count;
    for (uint32_t node = 1; node < sites->node_count; node++) {
        uint32_t parent = sites->nodes[node].parent;
        bands[node] = bands[split[parent] ? 0 : parent];
        for (size_t band = 0; band < course->count; band++)
            bands[node] = course->nodes[band] == node ? (uint8_t)band : bands[node];
    }
    return bands;
}

struct course *course_new(const struct query *query, GError **error)
{
    OWNED(course) course = g_new0(struct course, 1);
    course->query = *query;
    course->query.shown = (struct query_side){.recordings = query->shown.recordings};
    course->query.base = (struct query_side){0};
    course->query.rules = NULL;
    course->selection = selection_new(&course->query, error);
    if (!course->selection)
        return NULL;
    g_autoptr(GArray) no_series = g_array_new(FALSE, FALSE, sizeof(struct view_snapshot));
    struct selection flat = *course->selection;
    flat.series = no_series;
    OWNED(builder) builder = builder_new(&flat);
    builder->keeps_nodes = true;
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct span));
    if (!gather(course->selection, builder, spans, error))
        return NULL;
    size_t length = course->selection->series->len;
    weigh(builder->view, spans, length);
    course->sites = builder_finish(builder);
    g_autofree uint8_t *bands = choose_bands(course);
    course->values = add_up(spans, length, bands, course->count + 1);
    return g_steal_pointer(&course);
}

void course_free(struct course *course)
{
    g_clear_pointer(&course->sites, view_free);
    g_clear_pointer(&course->selection, selection_free);
    g_free(course->values);
    g_free(course);
}
