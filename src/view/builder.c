#include "view/builder.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "view/catalogue.h"
#include "view/notes.h"
#include "view/rules.h"

enum {
    FIRST_NODE_ROOM = 1024,
    FIRST_SLOT_BITS = 10,
    CHAINED_CHILDREN = 3,
};

struct merged_frame {
    struct view_frame frame;
    enum view_detail detail;
    uint32_t index;
    double weight; /* of the place in `frame` */
};

static guint hash_frame(const void *key)
{
    const struct merged_frame *merged = key;
    guint hash = g_str_hash(merged->frame.name);
    if (merged->detail >= VIEW_BY_LINE)
        hash = hash * 31 + merged->frame.line;
    return merged->detail == VIEW_BY_ADDRESS ? hash * 31 + (guint)merged->frame.address : hash;
}

static gboolean same_frame(const void *left, const void *right)
{
    const struct merged_frame *first = left, *second = right;
    const struct view_frame *a = &first->frame, *b = &second->frame;
    if (first->detail != second->detail || !g_str_equal(a->name, b->name))
        return FALSE;
    if (first->detail >= VIEW_BY_LINE && (a->line != b->line || !g_str_equal(a->file, b->file)))
        return FALSE;
    return first->detail != VIEW_BY_ADDRESS ||
           (a->address == b->address && a->inlined == b->inlined &&
            g_str_equal(a->module, b->module) && g_str_equal(a->build_id, b->build_id));
}

struct view_frame builder_describe(const struct frames *frames, uint32_t index)
{
    const struct frame *frame = frames_get(frames, index);
    const struct module *module = frames_module(frames, frame->module);
    const char *name = frame->name ? frames_string(frames, frame->name) : "[unnamed]";
    return (struct view_frame){
        .label = name,
        .name = name,
        .file = frames_string(frames, frame->file),
        .module = frames_string(frames, module->path),
        .build_id = frames_string(frames, module->build_id),
        .attributes = frames_string(frames, frame->attributes),
        .module_detail = module->detail,
        .is_fetched = module->is_fetched,
        .address = frame->address,
        .line = frame->line,
        .kind = frame->kind,
        .inlined = frame->inlined_into != 0,
    };
}

static struct view_frame describe_label(const char *label)
{
    return (struct view_frame){label, label, "", "", "", "", .kind = FRAME_LABEL};
}

static uint32_t intern(struct builder *builder, struct view_frame frame, enum view_detail detail)
{
    struct merged_frame key = {frame, detail, builder->frames->len, 0};
    const struct merged_frame *known = g_hash_table_lookup(builder->frame_index, &key);
    if (known)
        return known->index;
    if (detail == VIEW_BY_LINE && *frame.file) {
        g_autofree char *label =
            frame.line
                ? g_strdup_printf("%s (%s:%u)", frame.name, text_base_name(frame.file), frame.line)
                : g_strdup_printf("%s (%s)", frame.name, text_base_name(frame.file));
        key.frame.label = g_string_chunk_insert(builder->view->text, label);
    }
    struct merged_frame *added = g_memdup2(&key, sizeof key);
    g_ptr_array_add(builder->frames, added);
    g_hash_table_add(builder->frame_index, added);
    return key.index;
}

uint32_t builder_frame(struct builder *builder, const struct frames *frames, uint32_t frame,
                       enum view_detail detail)
{
    return intern(builder, builder_describe(frames, frame), detail);
}

void builder_propose_place(struct builder *builder, uint32_t merged, const struct frames *frames,
                           uint32_t frame, double weight)
{
    struct merged_frame *known = builder->frames->pdata[merged];
    if (known->detail == VIEW_BY_NAME && weight > known->weight) {
        known->frame = builder_describe(frames, frame);
        known->weight = weight;
    }
}

static void *grow(void *array, size_t count, size_t each)
{
    return memory_on_huge_pages(g_realloc_n(array, count, each), count * each);
}

void builder_reserve(struct builder *builder, size_t room)
{
    struct view *view = builder->view;
    if (room <= builder->node_room)
        return;
    room = builder->node_room = MAX(room, 2 * builder->node_room);
    view->nodes = grow(view->nodes, room, sizeof *view->nodes);
    builder->first_child = grow(builder->first_child, room, sizeof(uint32_t));
    builder->next_sibling = grow(builder->next_sibling, room, sizeof(uint32_t));
    for (size_t i = 0; i < view_column_count(view); i++)
        view->metrics[i].self = grow(view->metrics[i].self, room, sizeof(int64_t));
}

static uint32_t add_node(struct builder *builder, uint32_t parent, uint32_t frame)
{
    struct view *view = builder->view;
    if (view->node_count == builder->node_room)
        builder_reserve(builder, builder->node_room + FIRST_NODE_ROOM);
    uint32_t node = view->node_count++;
    view->nodes[node] = (struct tree_node){parent, frame};
    builder->first_child[node] = builder->next_sibling[node] = 0;
    for (size_t i = 0; i < view_column_count(view); i++)
        view->metrics[i].self[node] = 0;
    return node;
}

/* A slot's place comes from the top of its hash, so growing goes through memory in order. */
static void grow_slots(struct builder *builder)
{
    g_autofree uint64_t *old = builder->slots;
    size_t old_count = (size_t)1 << builder->slot_bits++, mask = 2 * old_count - 1;
    builder->slots = g_new0(uint64_t, mask + 1);
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i])
            continue;
        size_t at = old[i] >> (64 - builder->slot_bits);
        while (builder->slots[at])
            at = (at + 1) & mask;
        builder->slots[at] = old[i];
    }
}

static uint32_t later_child(struct builder *builder, uint32_t parent, uint32_t frame)
{
    uint64_t hash = (parent * 0x9e3779b97f4a7c15 + frame * 0xc2b2ae3d27d4eb4f) >> 32 << 32;
    size_t mask = ((size_t)1 << builder->slot_bits) - 1, at = hash >> (64 - builder->slot_bits);
    for (; builder->slots[at]; at = (at + 1) & mask) {
        uint64_t node = builder->slots[at] ^ hash;
        if (node <= UINT32_MAX && builder->view->nodes[node].parent == parent &&
            builder->view->nodes[node].frame == frame)
            return (uint32_t)node;
    }
    uint32_t node = add_node(builder, parent, frame);
    builder->slots[at] = hash | node;
    if (++builder->slots_used > mask / 2)
        grow_slots(builder);
    return node;
}

uint32_t builder_child(struct builder *builder, uint32_t parent, uint32_t frame)
{
    uint32_t last = 0, count = 0;
    for (uint32_t at = builder->first_child[parent]; at; at = builder->next_sibling[at], count++) {
        if (builder->view->nodes[at].frame == frame)
            return at;
        last = at;
    }
    if (count == CHAINED_CHILDREN)
        return later_child(builder, parent, frame);
    uint32_t node = add_node(builder, parent, frame);
    *(last ? &builder->next_sibling[last] : &builder->first_child[parent]) = node;
    return node;
}

uint32_t builder_named_row(struct builder *builder, const char *label)
{
    return builder_child(builder, 0, intern(builder, describe_label(label), builder->view->detail));
}

uint32_t builder_bucket(struct builder *builder, uint32_t parent, const char *name,
                        const char *suffix)
{
    g_autofree char *whole = g_strconcat(name, suffix, NULL);
    const char *label = g_string_chunk_insert_const(builder->view->text, whole);
    return builder_child(builder, parent,
                         intern(builder, describe_label(label), builder->view->detail));
}

uint32_t builder_component(struct builder *builder, uint32_t parent, const char *name,
                           bool is_directory)
{
    struct view_frame frame = describe_label(name);
    frame.kind = is_directory ? FRAME_DIRECTORY : FRAME_FILE;
    return builder_child(builder, parent, intern(builder, frame, builder->view->detail));
}

void builder_add_change(struct builder *builder, uint32_t node, const struct rows *rows, size_t row)
{
    struct view_metric *series = &builder->view->metrics[rows->first_column];
    if (rows->moments[row] >= rows->end)
        return;
    builder->has_changes = true;
    int64_t *first = &series[rows->moments[row]].self[node];
    *first = metric_add(*first, rows->values[0][row]);
    if (rows->end < builder->view->snapshot_count)
        series[rows->end].self[node] =
            metric_difference(series[rows->end].self[node], rows->values[0][row]);
}

void builder_add_unmeasured(struct builder *builder, const struct rows *rows)
{
    for (size_t i = 0; i < rows->metric_count; i++) {
        if (rows->values[i])
            continue;
        uint32_t node = builder_named_row(builder, "[not measured]");
        builder->view->metrics[rows->first_column + i].self[node] = METRIC_UNKNOWN;
    }
}

/* An upload is stored under the name that it came with, and ".lens". */
static size_t uploaded_name_length(const char *path)
{
    return strlen(text_base_name(path)) - (g_str_has_suffix(path, ".lens") ? strlen(".lens") : 0);
}

char *recordings_title(const GPtrArray *recordings)
{
    const struct recording *first = recordings->pdata[0];
    if (recordings->len > 1)
        return g_strdup_printf("%u recordings", recordings->len);
    if (recording_is_merge(first) && !first->source)
        return g_strdup(MERGE_LABEL);
    if (first->command && first->command[0])
        return text_shell_command(first->command);
    if (first->is_uploaded && first->source)
        return g_strndup(text_base_name(first->source), uploaded_name_length(first->source));
    return g_strdup(first->source ? first->source : "");
}

struct builder *builder_new(const struct selection *selection)
{
    const struct query *query = selection->query;
    const struct recording *first = query->shown.recordings->pdata[0];
    const GArray *series = selection->series;
    struct view *view = g_new(struct view, 1);
    *view = (struct view){
        .query = query,
        .profile = selection->profile,
        .title = recordings_title(query->shown.recordings),
        .start_time = first->start_time,
        .duration = first->duration,
        .detail = query->detail,
        .compared = query->base.recordings != NULL,
        .classified = query->rules != NULL,
        .snapshots = g_memdup2(series->data, series->len * sizeof(struct view_snapshot)),
        .snapshot_count = series->len,
        .metrics = g_new(struct view_metric, selection->metrics->len + series->len),
        .metric_count = selection->metrics->len,
        .notes = notes_gather(selection),
        .text = g_string_chunk_new(4096),
    };
    for (size_t i = 0; i < view_column_count(view); i++) {
        const struct metric *metric =
            i < view->metric_count ? &g_array_index(selection->metrics, struct metric, i) : selection->followed ?: &g_array_index(selection->metrics, struct metric, 0);
        view->metrics[i] = (struct view_metric){.name = metric->name, .unit = metric->unit};
    }
    struct builder *builder = g_new(struct builder, 1);
    *builder = (struct builder){
        .view = view,
        .slots = g_new0(uint64_t, 1 << FIRST_SLOT_BITS),
        .slot_bits = FIRST_SLOT_BITS,
        .frames = g_ptr_array_new_with_free_func(g_free),
        .frame_index = g_hash_table_new(hash_frame, same_frame),
    };
    /* The root's frame stays out of the index, so that a function named `all` is another. */
    struct merged_frame root = {.frame = describe_label(view->classified ? RULES_ROOT : "all")};
    g_ptr_array_add(builder->frames, g_memdup2(&root, sizeof root));
    add_node(builder, 0, 0);
    return builder;
}

void builder_free(struct builder *builder)
{
    g_clear_pointer(&builder->view, view_free);
    g_hash_table_unref(builder->frame_index);
    g_ptr_array_unref(builder->frames);
    g_free(builder->first_child);
    g_free(builder->next_sibling);
    g_free(builder->slots);
    g_free(builder);
}

/* Values cancel when a base is subtracted, and along a timeline. `moved` has room for each node. */
static void drop_empty_paths(struct view *view, uint32_t *moved)
{
    memset(moved, 0, view->node_count * sizeof *moved);
    uint32_t kept = 1;
    for (uint32_t node = view->node_count - 1; node > 0; node--) {
        for (size_t i = 0; i < view_column_count(view); i++)
            moved[node] |= view->metrics[i].self[node] != 0;
        moved[view->nodes[node].parent] |= moved[node];
        kept += moved[node];
    }
    if (kept == view->node_count)
        return;
    moved[0] = 0;
    for (uint32_t node = 1, to = 1; node < view->node_count; node++) {
        if (!moved[node])
            continue;
        struct tree_node old = view->nodes[node];
        view->nodes[to] = (struct tree_node){moved[old.parent], old.frame};
        for (size_t i = 0; i < view_column_count(view); i++)
            view->metrics[i].self[to] = view->metrics[i].self[node];
        moved[node] = to++;
    }
    view->node_count = kept;
}

static void add_up(const struct view *view, struct view_metric *metric)
{
    int64_t *total = grow(NULL, view->node_count, sizeof *total);
    memcpy(total, metric->self, view->node_count * sizeof *total);
    for (uint32_t node = view->node_count - 1; node > 0; node--)
        total[view->nodes[node].parent] = metric_add(total[view->nodes[node].parent], total[node]);
    metric->total = total;
}

static void add_up_root(const struct view *view, struct view_metric *metric)
{
    metric->total = g_new0(int64_t, 1);
    for (uint32_t node = 1; node < view->node_count; node++)
        metric->total[0] = metric_add(metric->total[0], metric->self[node]);
}

static void add_up_changes(const struct view *view)
{
    for (size_t i = 1; i < view->snapshot_count; i++) {
        int64_t *self = view_series(view, i)->self;
        for (uint32_t node = 0; node < view->node_count; node++)
            self[node] = metric_add(self[node], view_series(view, i - 1)->self[node]);
    }
}

struct view *builder_finish(struct builder *builder)
{
    struct view *view = g_steal_pointer(&builder->view);
    g_clear_pointer(&builder->slots, g_free);
    g_clear_pointer(&builder->next_sibling, g_free);
    if (builder->has_changes)
        add_up_changes(view);
    if (!view->classified && !view->files && !builder->keeps_nodes)
        drop_empty_paths(view, builder->first_child);
    g_clear_pointer(&builder->first_child, g_free);
    for (size_t i = 0; i < view_column_count(view); i++)
        (i && view->query->lean_metrics ? add_up_root : add_up)(view, &view->metrics[i]);
    view->frame_count = builder->frames->len;
    view->frames = g_new(struct view_frame, view->frame_count);
    for (uint32_t i = 0; i < view->frame_count; i++)
        view->frames[i] = ((const struct merged_frame *)builder->frames->pdata[i])->frame;
    return view;
}
