/*
 * Buckets that follow the source tree. Each row is first blamed on a directory, which is a child of
 * the root. The directories that matter are then nested by their common prefixes.
 */
#include <string.h>

#include "base/compare.h"
#include "profile/roles.h"
#include "view/classifier.h"

#define NO_DIRECTORY UINT32_MAX

/* Frames count from 0 at the leaf. Those before the first voter are often the allocator's. */
enum {
    FIRST_VOTER = 2,
    LAST_VOTER = 9,
    DEEPEST = 3,
};

struct heuristic {
    struct classifier classifier;
    struct builder *builder;
    const struct selection *selection;
    struct roles *roles;
    struct classified_rows input;
    uint32_t *votes; /* for each frame, its directory's node or NO_DIRECTORY; 0 until needed */
};

/* The runtime has no vote, or its start-up code would win every short stack. */
static uint32_t find_directory(struct heuristic *self, uint32_t index)
{
    const struct frames *frames = self->input.frames;
    for (; index; index = frames_get(frames, index)->inlined_into) {
        const char *file = frames_string(frames, frames_get(frames, index)->file);
        if (!*file || self->input.matches[index] & FILTER_HIDE ||
            roles_judge(self->roles, frames, index) == ROLE_SYSTEM)
            continue;
        g_autofree char *path = g_strdelimit(g_strdup(file), "\\", '/');
        g_autofree char *directory = g_path_get_dirname(path);
        return builder_bucket(self->builder, 0, directory,
                              g_str_has_suffix(directory, "/") ? "" : "/");
    }
    return NO_DIRECTORY;
}

/* Of those with equally many votes, the first wins. */
static uint32_t elect(const uint32_t *votes, size_t count)
{
    uint32_t winner = NO_DIRECTORY;
    for (size_t i = 0, most = 0; i + most < count; i++) {
        size_t tally = 0;
        for (size_t j = i; j < count; j++)
            tally += votes[j] == votes[i];
        if (votes[i] != NO_DIRECTORY && tally > most) {
            most = tally;
            winner = votes[i];
        }
    }
    return winner;
}

static uint32_t blame(struct heuristic *self, uint32_t node)
{
    const struct tree_nodes *tree = self->input.rows->tree;
    uint32_t votes[LAST_VOTER + 1];
    size_t count = 0;
    for (; node && count <= LAST_VOTER; node = tree->node[node].parent) {
        uint32_t frame = tree->node[node].frame;
        if (G_UNLIKELY(!self->votes[frame]))
            self->votes[frame] = find_directory(self, frame);
        votes[count++] = self->votes[frame];
    }
    size_t skipped = MIN(count, FIRST_VOTER);
    uint32_t winner = elect(votes + skipped, count - skipped);
    return winner != NO_DIRECTORY ? winner : elect(votes, skipped);
}

static gboolean place(struct classifier *classifier, struct classified_rows input, uint32_t *nodes,
                      GError **error G_GNUC_UNUSED)
{
    struct heuristic *self = (struct heuristic *)classifier;
    if (self->input.frames != input.frames) {
        g_free(self->votes);
        self->votes = g_new0(uint32_t, input.frames->list->len);
    }
    self->input = input;
    uint32_t nowhere = builder_named_row(self->builder, "");
    for (size_t row = 0; row < input.rows->count; row++) {
        uint32_t directory = blame(self, input.rows->nodes[row]);
        nodes[row] = directory == NO_DIRECTORY ? nowhere : directory;
    }
    return TRUE;
}

static bool is_directory(const struct view *placed, uint32_t node)
{
    return g_str_has_suffix(view_frame_of(placed, node)->name, "/");
}

static void mark_large(const struct view *placed, const int64_t *values, double share, bool *large)
{
    double whole = 0;
    for (uint32_t node = 1; node < placed->node_count; node++)
        whole += is_directory(placed, node) ? (double)view_magnitude(values[node]) : 0;
    for (uint32_t node = 1; whole > 0 && node < placed->node_count; node++)
        large[node] |= (double)view_magnitude(values[node]) / whole >= share;
}

/* Those that are large in the view or at any snapshot of its series, in order. */
static GPtrArray *choose_directories(const struct view *placed, double share)
{
    g_autofree bool *large = g_new0(bool, placed->node_count);
    mark_large(placed, placed->metrics[0].self, share, large);
    for (size_t i = 0; i < placed->snapshot_count; i++)
        mark_large(placed, view_series(placed, i)->self, share, large);
    GPtrArray *directories = g_ptr_array_new();
    for (uint32_t node = 1; node < placed->node_count; node++)
        if (large[node] && is_directory(placed, node))
            g_ptr_array_add(directories, (void *)view_frame_of(placed, node)->name);
    g_ptr_array_sort(directories, compare_texts);
    return directories;
}

/* The directories that start with `length` bytes of `path`. */
struct branch {
    const char *path, *name;
    size_t length;
    uint32_t node; /* its bucket; once it has children, the one for what they leave */
    const char *const *first, *const *end;
};

/* The branch of the directories from `first` on that share their next component. */
static struct branch find_branch(const struct branch *parent, const char *const *first)
{
    const char *path = *first, *slash = strchr(path + parent->length + 1, '/');
    size_t shared = slash ? (size_t)(slash - path) + 1 : strlen(path);
    g_autofree char *component = g_strndup(path, shared);
    struct branch branch = {path, .length = shared, .first = first, .end = first + 1};
    while (branch.end < parent->end && g_str_has_prefix(*branch.end, component))
        branch.end++;
    for (const char *last = branch.end[-1]; path[shared] && path[shared] == last[shared]; shared++)
        if (path[shared] == '/')
            branch.length = shared + 1;
    return branch;
}

static void add_branches(struct builder *builder, GArray *branches, size_t index)
{
    struct branch parent = g_array_index(branches, struct branch, index);
    const char *const *first = parent.first;
    first += first < parent.end && !(*first)[parent.length];
    if (first == parent.end && index)
        return;
    while (first < parent.end) {
        struct branch branch = find_branch(&parent, first);
        branch.name = g_string_chunk_insert_len(builder->view->text, branch.path + parent.length,
                                                (gssize)(branch.length - parent.length));
        branch.node = builder_bucket(builder, parent.node, branch.name, "");
        g_array_append_val(branches, branch);
        first = branch.end;
    }
    g_array_index(branches, struct branch, index).node =
        builder_bucket(builder, parent.node, parent.name, RULES_OTHER);
}

/* Level by level, so the last branch that a directory starts with is the deepest. */
static GArray *nest(struct builder *builder, const GPtrArray *directories)
{
    static const char *const none[1];
    const char *const *first = directories->len ? (const char *const *)directories->pdata : none;
    struct branch root = {"", RULES_ROOT, .first = first, .end = first + directories->len};
    GArray *branches = g_array_new(FALSE, FALSE, sizeof root);
    g_array_append_val(branches, root);
    for (size_t depth = 0, next = 0; depth < DEEPEST; depth++)
        for (size_t end = branches->len; next < end; next++)
            add_branches(builder, branches, next);
    return branches;
}

static struct view *arrange(struct classifier *classifier, struct view *taken)
{
    const struct selection *selection = ((struct heuristic *)classifier)->selection;
    OWNED(view) placed = taken;
    OWNED(builder) builder = builder_new(selection);
    g_autoptr(GPtrArray) directories =
        choose_directories(placed, selection->query->rules->heuristic_share);
    g_autoptr(GArray) branches = nest(builder, directories);
    for (uint32_t node = 1; node < placed->node_count; node++) {
        const struct branch *branch = &g_array_index(branches, struct branch, branches->len - 1);
        while (strncmp(view_frame_of(placed, node)->name, branch->path, branch->length) != 0)
            branch--;
        for (size_t i = 0; i < view_column_count(placed); i++) {
            int64_t *self = &builder->view->metrics[i].self[branch->node];
            *self = metric_add(*self, placed->metrics[i].self[node]);
        }
    }
    return builder_finish(builder);
}

static void free_classifier(struct classifier *classifier)
{
    struct heuristic *self = (struct heuristic *)classifier;
    roles_free(self->roles);
    g_free(self->votes);
    g_free(self);
}

struct classifier *heuristic_classifier_new(struct builder *builder,
                                            const struct selection *selection)
{
    struct heuristic *self = g_new(struct heuristic, 1);
    *self = (struct heuristic){
        {place, arrange, free_classifier}, builder, selection, .roles = roles_new()};
    return &self->classifier;
}
