/* One profile of a merge while it grows, and the frames that all of them share. */
#pragma once

#include "view/rows.h"

/* Copies the frames that are needed, and equal ones once. */
struct frame_copier {
    struct frames *to;
    GHashTable *frames, *modules; /* from GBytes to an index */
    const struct frames *from;
    uint32_t *copies; /* for each frame of `from`; 0 until it is needed */
};

struct frame_copier frame_copier_make(struct frames *to);
void frame_copier_clear(struct frame_copier *copier);
void frame_copier_begin(struct frame_copier *copier, const struct frames *from);

/* Has the name and the metrics of `model`. */
struct merger_tree *merger_tree_new(const struct profile *model, uint32_t image);
void merger_tree_add(struct merger_tree *tree, const struct rows *rows,
                     struct frame_copier *copier);
/* Adds the profile to the recording, and frees the rest. */
void merger_tree_finish(struct merger_tree *tree, struct recording *recording);
