#include "view/query.h"

#include "view/builder.h"
#include "view/catalogue.h"
#include "view/classifier.h"
#include "view/files/file_view.h"
#include "view/machines.h"
#include "view/sites.h"

#define HIDDEN UINT32_MAX

enum {
    NODES_A_REPORT = 1 << 16
};

/* What a recording's frame becomes in the view. */
struct frame_mapping {
    uint32_t merged; /* 0 until it is needed; or HIDDEN */
    uint32_t inlined_into;
    double weight; /* of the rows that end in it */
};

/* The merging of one recording's parts. */
struct merge {
    struct builder *builder;
    const struct query *query;
    const struct frames *frames;
    uint8_t *matches;
    struct frame_mapping *mappings;
    uint32_t *chain;            /* room for the longest chain of inlined frames */
    uint32_t top;               /* the node that the part's paths start from */
    const char *process_suffix; /* its machine, where pids alone would be confused; or NULL */
};

static void merge_free(struct merge *merge)
{
    g_free(merge->matches);
    g_free(merge->mappings);
    g_free(merge->chain);
    g_free(merge);
}
DEFINE_OWNED(merge)

static struct merge *merge_new(struct builder *builder, const struct query *query,
                               const struct frames *frames, GError **error)
{
    uint8_t *matches = filter_match_frames(&query->filter, frames, error);
    if (!matches)
        return NULL;
    struct merge *merge = g_new(struct merge, 1);
    *merge = (struct merge){builder,
                            query,
                            frames,
                            matches,
                            g_new0(struct frame_mapping, frames->list->len),
                            g_new(uint32_t, frames->list->len),
                            0,
                            NULL};
    return merge;
}

static const struct frame_mapping *map_frame(struct merge *merge, uint32_t frame)
{
    struct frame_mapping *mapping = &merge->mappings[frame];
    if (G_UNLIKELY(!mapping->merged)) {
        mapping->inlined_into = frames_get(merge->frames, frame)->inlined_into;
        mapping->merged =
            merge->matches[frame] & FILTER_HIDE
                ? HIDDEN
                : builder_frame(merge->builder, merge->frames, frame, merge->query->detail);
    }
    return mapping;
}

/* The view's node below `node` for a frame and those that it is inlined into. */
static uint32_t descend(struct merge *merge, uint32_t node, uint32_t frame)
{
    if (merge->process_suffix && frames_get(merge->frames, frame)->kind == FRAME_PROCESS &&
        !(merge->matches[frame] & FILTER_HIDE))
        return builder_bucket(merge->builder, node, builder_describe(merge->frames, frame).name,
                              merge->process_suffix);
    size_t length = 0;
    while (frame) {
        const struct frame_mapping *mapping = map_frame(merge, frame);
        if (mapping->merged != HIDDEN)
            merge->chain[length++] = mapping->merged;
        frame = mapping->inlined_into;
    }
    while (length)
        node = builder_child(merge->builder, node, merge->chain[--length]);
    return node;
}

/* For each node on the path of a row, the node in the view. */
static uint32_t *merge_paths(struct merge *merge, const struct rows *rows)
{
    const struct tree_nodes *tree = rows->tree;
    g_autofree bool *needed = rows_mark_paths(rows);
    uint32_t *merged = g_new0(uint32_t, tree->count);
    merged[0] = merge->top;
    size_t count = 1;
    for (uint32_t node = 1; node < tree->count; node++)
        count += needed[node];
    builder_reserve(merge->builder, count);
    for (uint32_t node = 1; node < tree->count; node++) {
        if (needed[node])
            merged[node] = descend(merge, merged[tree->node[node].parent], tree->node[node].frame);
        if (node % NODES_A_REPORT == 0)
            progress_report(merge->query->progress, "merging stacks", node, tree->count);
    }
    return merged;
}

static void merge_rows(struct merge *merge, const struct rows *rows, bool subtracted)
{
    g_autofree uint32_t *merged = merge_paths(merge, rows);
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t stored = rows->nodes[row], node = merged[stored];
        if (node == merge->top)
            node = builder_bucket(merge->builder, node, stored ? "[hidden]" : "[no stack]", "");
        builder_add_row(merge->builder, node, rows, row, subtracted);
        if (rows->values[0] && !subtracted)
            merge->mappings[rows->tree->node[stored].frame].weight += (double)rows->values[0][row];
    }
}

static gboolean classify_rows(struct merge *merge, struct classifier *classifier,
                              const struct rows *rows, bool subtracted, GError **error)
{
    g_autofree uint32_t *nodes = g_new(uint32_t, rows->count);
    struct classified_rows input = {rows, merge->frames, merge->matches};
    if (!classifier->place(classifier, input, nodes, error))
        return FALSE;
    for (size_t row = 0; row < rows->count; row++)
        if (rows->moments)
            builder_add_change(merge->builder, nodes[row], rows, row);
        else
            builder_add_row(merge->builder, nodes[row], rows, row, subtracted);
    return TRUE;
}

static void propose_places(const struct merge *merge)
{
    for (uint32_t frame = 1; frame < merge->frames->list->len; frame++) {
        const struct frame_mapping *mapping = &merge->mappings[frame];
        if (mapping->weight > 0 && mapping->merged != HIDDEN)
            builder_propose_place(merge->builder, mapping->merged, merge->frames, frame,
                                  mapping->weight);
    }
}

/* Merges the parts from `*next` on that belong to one recording. */
static gboolean merge_recording(struct builder *builder, struct classifier *classifier,
                                const struct selection *selection, size_t *next,
                                struct tree_cache *cache, bool qualifies_pids, GError **error)
{
    const struct part *parts = (const struct part *)selection->parts->data;
    const struct recording *recording = parts[*next].recording;
    OWNED(merge) merge = merge_new(builder, selection->query, &recording->frames, error);
    if (!merge)
        return FALSE;
    for (; *next < selection->parts->len && parts[*next].recording == recording; ++*next) {
        progress_report(selection->query->progress, "merging processes", *next,
                        selection->parts->len);
        OWNED(rows) rows = rows_unpack(selection, &parts[*next], cache, error);
        if (!rows)
            return FALSE;
        builder_add_unmeasured(builder, rows);
        rows_filter(rows, &selection->query->filter, merge->matches);
        if (!rows->count)
            continue;
        const char *machine = machine_of(recording, parts[*next].image);
        g_autofree char *suffix = qualifies_pids ? g_strconcat(" on ", machine, NULL) : NULL;
        merge->process_suffix = suffix;
        merge->top = selection->query->by_machine ? builder_bucket(builder, 0, machine, "") : 0;
        if (!classifier)
            merge_rows(merge, rows, parts[*next].subtracted);
        else if (!classify_rows(merge, classifier, rows, parts[*next].subtracted, error))
            return FALSE;
    }
    propose_places(merge);
    return TRUE;
}

static struct classifier *choose_classifier(struct builder *builder,
                                            const struct selection *selection)
{
    const struct query *query = selection->query;
    if (!query->rules)
        return NULL;
    const struct rule_tree *tree = query->rules->trees[rules_subject_of(selection->profile)];
    return tree ? rule_classifier_new(builder, tree, query->progress)
                : heuristic_classifier_new(builder, selection);
}

bool query_names_pid(const struct query *query, int32_t *pid)
{
    guint64 number;
    if (!query->process ||
        !g_ascii_string_to_unsigned(query->process, 10, 0, INT32_MAX, &number, NULL))
        return false;
    *pid = (int32_t)number;
    return true;
}

static struct view *run(const struct query *query, bool by_site, GError **error)
{
    OWNED(selection) selection = selection_new(query, error);
    if (!selection)
        return NULL;
    if (file_profiles_parse(selection->profile))
        return file_view_new(selection, error);
    OWNED(builder) builder = builder_new(selection);
    OWNED(classifier)
    classifier = by_site ? site_classifier_new(builder) : choose_classifier(builder, selection);
    struct tree_cache cache = {0};
    gboolean merged = TRUE;
    bool qualifies_pids = !query->by_machine && machines_are_several(selection);
    for (size_t next = 0; merged && next < selection->parts->len;)
        merged =
            merge_recording(builder, classifier, selection, &next, &cache, qualifies_pids, error);
    tree_cache_clear(&cache);
    progress_report(query->progress, NULL, 0, 0);
    struct view *view = merged ? builder_finish(builder) : NULL;
    return view && classifier && classifier->arrange ? classifier->arrange(classifier, view) : view;
}

struct view *query_run(const struct query *query, GError **error)
{
    return run(query, false, error);
}

struct view *sites_run(const struct query *query, GError **error)
{
    return run(query, true, error);
}

gboolean query_check(const struct query *query, const char *recorder, enum unit *unit,
                     GError **error)
{
    OWNED(recording) empty = recording_new(recorder);
    catalogue_add_promised(empty);
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, empty);
    struct query trial = *query;
    trial.shown.recordings = recordings;
    struct metric metric;
    const char *profile = catalogue_choose_profile(&trial, error);
    if (!profile || !catalogue_choose_metric(&trial, profile, &metric, error))
        return FALSE;
    *unit = metric.unit;
    return TRUE;
}
