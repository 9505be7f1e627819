/* A view while it grows. */
#pragma once

#include "view/rows.h"

struct builder {
    struct view *view;
    size_t node_room;
    /* Most nodes have few children. The first ones are chained, and found without hashing. */
    uint32_t *first_child, *next_sibling;
    /* The other children, open-addressed: half of a hash above the node, or 0. */
    uint64_t *slots;
    unsigned slot_bits;
    size_t slots_used;
    GPtrArray *frames;
    GHashTable *frame_index;
    bool has_changes; /* until the end, each column of the series holds the change since the last */
    bool keeps_nodes; /* also empty ones, so that their numbers stay */
};

/* The recorded command, or else the name of the file. */
char *recordings_title(const GPtrArray *recordings);

struct builder *builder_new(const struct selection *selection);
void builder_free(struct builder *builder);
DEFINE_OWNED(builder)

/* A recording's frame as a view has it, with its name for a label. */
struct view_frame builder_describe(const struct frames *frames, uint32_t index);

/* The view's frame for a recording's, without those that it is inlined into. */
uint32_t builder_frame(struct builder *builder, const struct frames *frames, uint32_t frame,
                       enum view_detail detail);

/* Of the places that merge into one frame, the view shows the one proposed with most weight. */
void builder_propose_place(struct builder *builder, uint32_t merged, const struct frames *frames,
                           uint32_t frame, double weight);

/* Makes room for so many nodes in all, which spares the copying while they are added. */
void builder_reserve(struct builder *builder, size_t room);

/* These find a node, or add it. */
uint32_t builder_child(struct builder *builder, uint32_t parent, uint32_t frame);
uint32_t builder_named_row(struct builder *builder, const char *label);
/* The same below any node. It copies the two parts of the name. */
uint32_t builder_bucket(struct builder *builder, uint32_t parent, const char *name,
                        const char *suffix);

/* The same for one component of a path, whose name has to outlive the view. */
uint32_t builder_component(struct builder *builder, uint32_t parent, const char *name,
                           bool is_directory);

/* For rows that have moments. */
void builder_add_change(struct builder *builder, uint32_t node, const struct rows *rows,
                        size_t row);

static inline void builder_add_row(struct builder *builder, uint32_t node, const struct rows *rows,
                                   size_t row, bool subtracted)
{
    for (size_t i = 0; i < rows->metric_count; i++) {
        int64_t value = rows->values[i] ? rows->values[i][row] : 0;
        int64_t *self = &builder->view->metrics[rows->first_column + i].self[node];
        *self = metric_add(*self, subtracted && value != METRIC_UNKNOWN ? -value : value);
    }
}

/* Gives each metric that `rows` lack an unknown value, in a row that says so. */
void builder_add_unmeasured(struct builder *builder, const struct rows *rows);

/* Drops paths that hold nothing unless they are buckets or files, adds up the totals, and hands the
 * view over. */
struct view *builder_finish(struct builder *builder);
