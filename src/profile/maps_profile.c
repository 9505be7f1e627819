#include "profile/maps_profile.h"

static const struct {
    const char *metric;
    size_t offset;
} counters[] = {
    {"rss", offsetof(struct mapping, rss)},
    {"pss", offsetof(struct mapping, pss)},
    {"swap", offsetof(struct mapping, swap)},
    {"private_dirty", offsetof(struct mapping, private_dirty)},
    {"private_clean", offsetof(struct mapping, private_clean)},
    {"shared_dirty", offsetof(struct mapping, shared_dirty)},
    {"shared_clean", offsetof(struct mapping, shared_clean)},
};

char *mapping_label(const struct mapping *mapping)
{
    return g_strconcat(*mapping->name ? mapping->name : "[anon]",
                       mapping->flags & MAPPING_DELETED ? " (deleted)" : "", NULL);
}

int64_t mapping_size(const struct mapping *mapping)
{
    uint64_t size = mapping->end - mapping->start;
    return size > INT64_MAX || g_str_equal(mapping->name, "[rollup]") ? METRIC_UNKNOWN
                                                                      : (int64_t)size;
}

struct known_frame {
    struct frame frame;
    uint32_t index;
    uint32_t node; /* in the tree that is being written; 0 if it has none yet */
};

static guint hash_frame(const void *key)
{
    const struct frame *frame = key;
    return frame->name * 31 + frame->attributes;
}

static gboolean frames_are_equal(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;
    return a->name == b->name && a->file == b->file && a->attributes == b->attributes;
}

static struct known_frame *remember(GHashTable *known, const struct frames *frames, uint32_t index)
{
    struct known_frame *entry = g_new(struct known_frame, 1);
    *entry = (struct known_frame){*frames_get(frames, index), index, 0};
    g_hash_table_add(known, entry);
    return entry;
}

static GHashTable *find_mapping_frames(const struct frames *frames)
{
    GHashTable *known = g_hash_table_new_full(hash_frame, frames_are_equal, g_free, NULL);
    for (uint32_t i = 1; i < frames->list->len; i++)
        if (frames_get(frames, i)->kind == FRAME_MAPPING)
            remember(known, frames, i);
    return known;
}

static uint32_t node_for(const struct mapping *mapping, struct frames *frames, GHashTable *known,
                         struct tree_writer *tree)
{
    g_autofree char *label = mapping_label(mapping);
    struct frame frame = {.kind = FRAME_MAPPING};
    frame.name = frames_intern(frames, label);
    frame.file = frames_intern(frames, mapping->name);
    frame.attributes = frames_intern(frames, mapping->protection);
    struct known_frame *entry =
        g_hash_table_lookup(known, &frame) ?: remember(known, frames, frames_add(frames, frame));
    if (!entry->node)
        entry->node = tree_writer_add(tree, 0, entry->index);
    return entry->node;
}

static int64_t counter_of(const GArray *mappings, size_t index, size_t row)
{
    return G_STRUCT_MEMBER(int64_t, &g_array_index(mappings, struct mapping, index),
                           counters[row].offset);
}

static void add_counter(struct profile *profile, const GArray *mappings, size_t row)
{
    if (mappings->len && counter_of(mappings, 0, row) == METRIC_UNKNOWN)
        return;
    struct column_writer values = {0};
    for (size_t i = 0; i < mappings->len; i++)
        column_writer_add(&values, counter_of(mappings, i, row));
    profile_add_metric(profile, metric_find(counters[row].metric), column_writer_finish(&values));
}

void recording_add_maps_profile(struct recording *recording, const struct mapping_table *table)
{
    g_autoptr(GHashTable) known = find_mapping_frames(&recording->frames);
    struct tree_writer tree = {0};
    struct column_writer nodes = {0}, sizes = {0};
    int64_t previous = 0;
    for (size_t i = 0; i < table->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(table->mappings, struct mapping, i);
        int64_t node = node_for(mapping, &recording->frames, known, &tree);
        column_writer_add(&nodes, node - previous);
        previous = node;
        column_writer_add(&sizes, mapping_size(mapping));
    }
    struct profile profile = profile_make("maps", table->image, table->snapshot,
                                          recording_add_tree(recording, tree_writer_finish(&tree)));
    profile.nodes = column_writer_finish(&nodes);
    profile_add_metric(&profile, metric_find("vm"), column_writer_finish(&sizes));
    for (size_t row = 0; row < G_N_ELEMENTS(counters); row++)
        add_counter(&profile, table->mappings, row);
    recording_add_profile(recording, profile);
}
