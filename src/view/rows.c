#include "view/rows.h"

#include "base/error.h"

enum {
    ROWS_WORTH_A_THREAD = 100000
};

gboolean fail_in(const struct recording *recording, GError **error)
{
    if (recording->source)
        g_prefix_error(error, "%s: ", recording->source);
    return FALSE;
}

void tree_cache_clear(struct tree_cache *cache)
{
    g_free(cache->nodes);
    *cache = (struct tree_cache){0};
}

void rows_free(struct rows *rows)
{
    for (size_t i = 0; i < rows->metric_count; i++)
        g_free(rows->values[i]);
    if (rows->owns_tree)
        g_free(rows->tree);
    g_free(rows->values);
    g_free(rows->nodes);
    g_free(rows->moments);
    g_free(rows);
}

static gboolean unpack_values(struct rows *rows, size_t metric, const struct column *values,
                              GError **error)
{
    if (values->count < rows->count)
        return fail(error, ERROR_FAILED, "a profile is damaged: it has too few values");
    rows->values[metric] = column_unpack(values, error);
    return rows->values[metric] != NULL;
}

static gboolean unpack_profile(struct rows *rows, const struct profile *profile,
                               const GArray *wanted, GError **error)
{
    for (size_t i = 0; i < rows->metric_count; i++) {
        const struct profile_metric *stored =
            profile_find_metric(profile, g_array_index(wanted, struct metric, i).name);
        if (stored && !unpack_values(rows, i, &stored->values, error))
            return FALSE;
    }
    return TRUE;
}

/* How many moments of the series lie before a time. */
static uint16_t count_before(const GArray *series, int64_t time)
{
    uint16_t count = 0;
    while (count < series->len && g_array_index(series, struct view_snapshot, count).time < time)
        count++;
    return count;
}

/* Each change up to the part's time is a row. */
static gboolean unpack_timeline(struct rows *rows, const struct part *part, const GArray *series,
                                GError **error)
{
    const struct timeline *timeline = part->timeline;
    if (part->moment) {
        rows->moments = g_new(uint16_t, rows->count);
        rows->end = count_before(series, metric_add(image_end(part->recording, part->image), 1));
    }
    g_autofree int64_t *times = column_unpack(&timeline->times, error);
    g_autofree int64_t *counts = times ? column_unpack(&timeline->change_counts, error) : NULL;
    if (!counts)
        return FALSE;
    size_t moments = MIN(timeline->times.count, timeline->change_counts.count), changes = 0;
    for (size_t i = 0; i < moments && times[i] <= part->time; i++) {
        if ((uint64_t)counts[i] > rows->count - changes)
            return fail(error, ERROR_FAILED, "a timeline is damaged at moment %zu", i + 1);
        uint16_t moment = part->moment ? count_before(series, times[i]) : 0;
        for (int64_t j = 0; rows->moments && j < counts[i]; j++)
            rows->moments[changes + j] = moment;
        changes += (size_t)counts[i];
    }
    rows->count = changes;
    return unpack_values(rows, 0, &timeline->changes, error);
}

static void drop_empty_rows(struct rows *rows)
{
    size_t kept = 0;
    for (size_t row = 0; row < rows->count; row++) {
        int64_t any = 0;
        for (size_t i = 0; i < rows->metric_count; i++)
            if (rows->values[i])
                any |= rows->values[i][kept] = rows->values[i][row];
        rows->nodes[kept] = rows->nodes[row];
        if (rows->moments)
            rows->moments[kept] = rows->moments[row];
        kept += any != 0;
    }
    rows->count = kept;
}

struct tree_job {
    const struct tree *tree;
    size_t frame_count;
    GError *error;
};

static void *run_tree_job(void *data)
{
    struct tree_job *job = data;
    return tree_unpack(job->tree, job->frame_count, &job->error);
}

static void keep_tree(struct rows *rows, const struct tree *packed, struct tree_nodes *nodes,
                      struct tree_cache *cache)
{
    rows->tree = nodes;
    rows->owns_tree = cache->nodes && nodes->count <= cache->nodes->count;
    if (!rows->owns_tree) {
        tree_cache_clear(cache);
        *cache = (struct tree_cache){packed, nodes};
    }
}

static gboolean unpack_columns(struct rows *rows, const struct selection *selection,
                               const struct part *part, const struct tree *tree, GError **error)
{
    rows->nodes = tree_unpack_steps(part->profile ? &part->profile->nodes : &part->timeline->nodes,
                                    (uint32_t)tree->parents.count + 1, error);
    if (!rows->nodes ||
        !(part->profile ? unpack_profile(rows, part->profile, selection->metrics, error)
                        : unpack_timeline(rows, part, selection->series, error)))
        return FALSE;
    drop_empty_rows(rows);
    return TRUE;
}

static gboolean unpack(struct rows *rows, const struct selection *selection,
                       const struct part *part, struct tree_cache *cache, GError **error)
{
    const struct tree *tree = &g_array_index(part->recording->trees, struct tree, part->tree);
    rows->count = part->profile ? part->profile->nodes.count : part->timeline->nodes.count;
    struct tree_job job = {tree, part->recording->frames.list->len, NULL};
    bool is_cached = cache->packed == tree;
    GThread *thread = !is_cached && rows->count >= ROWS_WORTH_A_THREAD
                          ? g_thread_try_new("unpack", run_tree_job, &job, NULL)
                          : NULL;
    gboolean unpacked = unpack_columns(rows, selection, part, tree, error);
    struct tree_nodes *nodes = thread                                  ? g_thread_join(thread)
                               : unpacked && rows->count && !is_cached ? run_tree_job(&job)
                                                                       : NULL;
    if (nodes)
        keep_tree(rows, tree, nodes, cache);
    else if (is_cached)
        rows->tree = cache->nodes;
    if (job.error && unpacked) {
        g_propagate_error(error, job.error);
        return FALSE;
    }
    g_clear_error(&job.error);
    return unpacked;
}

struct rows *rows_unpack(const struct selection *selection, const struct part *part,
                         struct tree_cache *cache, GError **error)
{
    OWNED(rows) rows = g_new0(struct rows, 1);
    rows->metric_count = part->moment ? 1 : selection->metrics->len;
    rows->first_column = part->moment ? selection->metrics->len + part->moment - 1 : 0;
    rows->values = g_new0(int64_t *, rows->metric_count);
    if (unpack(rows, selection, part, cache, error))
        return g_steal_pointer(&rows);
    fail_in(part->recording, error);
    return NULL;
}

void rows_filter(struct rows *rows, const struct filter *filter, const uint8_t *matches)
{
    if (!rows->count || !(filter->actions & (FILTER_FOCUS | FILTER_IGNORE)))
        return;
    g_autofree uint8_t *paths = filter_match_paths(matches, rows->tree);
    for (size_t i = 0; i < rows->metric_count; i++)
        for (size_t row = 0; rows->values[i] && row < rows->count; row++)
            if (!filter_keeps(filter, paths[rows->nodes[row]]))
                rows->values[i][row] = 0;
    drop_empty_rows(rows);
}

bool *rows_mark_paths(const struct rows *rows)
{
    bool *marks = g_new0(bool, rows->tree->count);
    for (size_t row = 0; row < rows->count; row++)
        marks[rows->nodes[row]] = true;
    for (uint32_t node = rows->tree->count - 1; node > 0; node--)
        marks[rows->tree->node[node].parent] |= marks[node];
    return marks;
}

gboolean part_add_total(const struct part *part, const char *metric, int64_t *total, GError **error)
{
    const struct profile_metric *stored = profile_find_metric(part->profile, metric);
    if (!stored) {
        *total = METRIC_UNKNOWN;
        return TRUE;
    }
    OWNED(column_reader) reader = column_reader_new(&stored->values);
    int64_t sum = *total;
    for (size_t left = stored->values.count, count; left; left -= count) {
        int64_t batch[COLUMN_BATCH];
        count = MIN(left, COLUMN_BATCH);
        if (!column_reader_read(reader, batch, count, error))
            return fail_in(part->recording, error);
        for (size_t i = 0; i < count; i++)
            sum = metric_add(sum, batch[i]);
    }
    *total = sum;
    return TRUE;
}
