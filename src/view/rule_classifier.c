/*
 * One pass down the tree for each filter finds the paths that it matches, whatever their depth.
 * Rules come depth first, so a row that is still in a rule's parent has matched no earlier sibling.
 */
#include <string.h>

#include "base/error.h"
#include "view/classifier.h"

enum {
    LONGEST_SECONDS = 5 /* that one pattern may take for all the names together */
};

enum verdict {
    UNTRIED,
    MISSES,
    MATCHES
};

struct pattern_memory {
    uint8_t *strings; /* a verdict for each string of the recording */
    /* Of a filter's first pattern: for each frame, whether any of the filter's could match. */
    uint8_t *frames;
    int64_t microseconds;
};

struct rule_classifier {
    struct classifier classifier;
    const struct rule_tree *tree;
    struct progress *progress;
    uint32_t *buckets; /* for each rule, the node of the rows that end in it */
    struct classified_rows input;
    struct pattern_memory *memories;
    GArray *chain;   /* room for a frame and those that it is inlined into */
    GError *failure; /* after which nothing matches */
};

static bool string_matches(struct rule_classifier *self, uint32_t index, uint32_t string)
{
    const struct rule_pattern *pattern =
        &g_array_index(self->tree->patterns, struct rule_pattern, index);
    struct pattern_memory *memory = &self->memories[index];
    if (!memory->strings)
        memory->strings = g_malloc0(self->input.frames->strings->len);
    if (memory->strings[string] || self->failure)
        return memory->strings[string] == MATCHES;
    const char *text = frames_string(self->input.frames, string);
    g_autoptr(GError) cause = NULL;
    int64_t start = g_get_monotonic_time();
    bool matches = g_regex_match_full(pattern->regex, text, -1, 0, 0, NULL, &cause);
    memory->microseconds += g_get_monotonic_time() - start;
    if (cause || memory->microseconds > (int64_t)LONGEST_SECONDS * G_USEC_PER_SEC)
        fail_at(&self->failure, pattern->position,
                "this regular expression backtracks too much, on names such as '%.60s'", text);
    memory->strings[string] = matches ? MATCHES : MISSES;
    return matches;
}

static bool frame_matches(struct rule_classifier *self, enum rule_key key, uint32_t pattern,
                          uint32_t index)
{
    const struct frame *frame = frames_get(self->input.frames, index);
    if (self->input.matches[index] & FILTER_HIDE)
        return false;
    if (key == KEY_STACKTRACE)
        return string_matches(self, pattern, frame->name);
    if (key == KEY_SOURCE_PATH)
        return frame->file && string_matches(self, pattern, frame->file);
    return frame->kind == FRAME_MAPPING &&
           string_matches(self, pattern, key == KEY_MMAP_FILE ? frame->file : frame->attributes);
}

static enum verdict judge_frame(struct rule_classifier *self, const struct rule_filter *filter,
                                uint32_t frame)
{
    for (; frame; frame = frames_get(self->input.frames, frame)->inlined_into)
        for (uint32_t i = 0; i < filter->pattern_count; i++)
            if (frame_matches(self, filter->key, filter->first_pattern + i, frame))
                return MATCHES;
    return MISSES;
}

/* From the root, patterns are met last first. Returns how many are left after this frame. */
static uint8_t pass_frame(struct rule_classifier *self, const struct rule_filter *filter,
                          uint32_t frame, uint8_t left)
{
    g_array_set_size(self->chain, 0);
    for (; frame; frame = frames_get(self->input.frames, frame)->inlined_into)
        g_array_append_val(self->chain, frame);
    for (size_t i = self->chain->len; i-- && left;)
        left -= frame_matches(self, filter->key, filter->first_pattern + left - 1,
                              g_array_index(self->chain, uint32_t, i));
    return left;
}

/* The work on one tree. */
struct sorting {
    uint32_t *rule_of; /* for each row */
    uint8_t *left;     /* for each node: 0 if its path matches */
    bool *candidates;  /* for each row: it can still enter the rule that is being tried */
    bool *needed;      /* for each node: it is on the path of a row */
};

static void match_paths(struct rule_classifier *self, const struct rule_filter *filter,
                        const struct sorting *sorting)
{
    const struct tree_nodes *tree = self->input.rows->tree;
    struct pattern_memory *memory = &self->memories[filter->first_pattern];
    if (!memory->frames)
        memory->frames = g_malloc0(self->input.frames->list->len);
    uint8_t *verdicts = memory->frames, *left = sorting->left;
    left[0] = (uint8_t)filter->pattern_count;
    for (uint32_t node = 1; node < tree->count; node++) {
        if (!sorting->needed[node])
            continue;
        struct tree_node at = tree->node[node];
        left[node] = left[at.parent];
        if (G_UNLIKELY(!verdicts[at.frame]))
            verdicts[at.frame] = judge_frame(self, filter, at.frame);
        if (verdicts[at.frame] == MATCHES && left[node])
            left[node] = pass_frame(self, filter, at.frame, left[node]);
    }
}

static void try_rule(struct rule_classifier *self, uint32_t index, const struct sorting *sorting)
{
    const struct rule *rule = &g_array_index(self->tree->rules, struct rule, index);
    const struct rows *rows = self->input.rows;
    bool any = false;
    for (size_t row = 0; row < rows->count; row++)
        any |= sorting->candidates[row] = sorting->rule_of[row] == rule->parent;
    for (size_t i = 0; any && i < rule->filter_count; i++) {
        match_paths(self, &rule->filters[i], sorting);
        for (size_t row = 0; row < rows->count; row++)
            sorting->candidates[row] &= !sorting->left[rows->nodes[row]];
    }
    for (size_t row = 0; any && row < rows->count; row++)
        if (sorting->candidates[row])
            sorting->rule_of[row] = index;
}

static void forget_recording(struct rule_classifier *self)
{
    for (size_t i = 0; i < self->tree->patterns->len; i++) {
        g_clear_pointer(&self->memories[i].strings, g_free);
        g_clear_pointer(&self->memories[i].frames, g_free);
    }
}

/* Otherwise every row would quietly miss every rule. */
static gboolean check_has_mappings(const struct rule_tree *tree, const struct frames *frames,
                                   GError **error)
{
    bool is_needed = false;
    for (size_t i = 0; i < tree->rules->len; i++) {
        const struct rule *rule = &g_array_index(tree->rules, struct rule, i);
        is_needed |= rule->filter_count && rule->filters[0].key <= KEY_MMAP_PROT;
    }
    for (uint32_t i = 1; is_needed && i < frames->list->len; i++)
        is_needed = frames_get(frames, i)->kind != FRAME_MAPPING;
    return !is_needed || fail(error, ERROR_USAGE,
                              "these rules are about mappings: add 'file' or 'mapping' to --by");
}

static gboolean place(struct classifier *classifier, struct classified_rows input, uint32_t *nodes,
                      GError **error)
{
    struct rule_classifier *self = (struct rule_classifier *)classifier;
    const struct rows *rows = input.rows;
    if (self->input.frames != input.frames) {
        forget_recording(self);
        if (!check_has_mappings(self->tree, input.frames, error))
            return FALSE;
    }
    self->input = input;
    g_autofree uint8_t *left = g_malloc0(rows->tree->count);
    g_autofree bool *candidates = g_new(bool, rows->count), *needed = rows_mark_paths(rows);
    struct sorting sorting = {nodes, left, candidates, needed};
    memset(nodes, 0, rows->count * sizeof *nodes);
    for (uint32_t rule = 1; rule < self->tree->rules->len && !self->failure; rule++) {
        progress_report(self->progress, "applying rules", rule, self->tree->rules->len);
        try_rule(self, rule, &sorting);
    }
    for (size_t row = 0; row < rows->count; row++)
        nodes[row] = self->buckets[nodes[row]];
    if (!self->failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&self->failure));
    return FALSE;
}

static void free_classifier(struct classifier *classifier)
{
    struct rule_classifier *self = (struct rule_classifier *)classifier;
    forget_recording(self);
    g_array_unref(self->chain);
    g_free(self->memories);
    g_free(self->buckets);
    g_free(self);
}

static uint32_t *add_buckets(struct builder *builder, const GArray *list)
{
    const struct rule *rules = (const struct rule *)list->data;
    uint32_t *buckets = g_new0(uint32_t, list->len);
    for (uint32_t i = 1; i < list->len; i++)
        buckets[i] = builder_bucket(builder, buckets[rules[i].parent], rules[i].name, "");
    for (uint32_t i = 0; i < list->len; i++)
        if (rules[i].has_children)
            buckets[i] = builder_bucket(builder, buckets[i], rules[i].name, RULES_OTHER);
    return buckets;
}

struct classifier *rule_classifier_new(struct builder *builder, const struct rule_tree *tree,
                                       struct progress *progress)
{
    struct rule_classifier *self = g_new(struct rule_classifier, 1);
    *self = (struct rule_classifier){
        .classifier = {.place = place, .free = free_classifier},
        .tree = tree,
        .progress = progress,
        .buckets = add_buckets(builder, tree->rules),
        .memories = g_new0(struct pattern_memory, tree->patterns->len),
        .chain = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
    };
    return &self->classifier;
}
