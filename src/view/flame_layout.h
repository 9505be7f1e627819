/* Which nodes of a view a flame graph has, and their order, widths and colours. */
#pragma once

#include "view/view.h"

/*
 * A box's weight is the sum of the magnitudes of the values at and below its node, so that growth
 * and shrinkage do not cancel. From left to right, it covers its children (the heaviest first), the
 * children that were left out, and its own value.
 */
struct flame_box {
    uint32_t node, depth;
    int64_t start, weight, own;
};

struct flame_module {
    const char *name;
    int64_t weight; /* of its boxes together */
    size_t rank;
};

struct flame_layout {
    const struct view *view;
    GArray *boxes;        /* of struct flame_box, depth first; the root is always there */
    GPtrArray *modules;   /* of struct flame_module, the heaviest first */
    GHashTable *by_name;  /* the same modules */
    int64_t least_static; /* the weight of the lightest box that is drawn without the script */
};

/* Keeps the heaviest nodes, up to a fixed number and depth. */
struct flame_layout *flame_layout_new(const struct view *view);
void flame_layout_free(struct flame_layout *layout);
DEFINE_OWNED(flame_layout)

/* Colours are 0xRRGGBB. */
enum {
    FLAME_GROWN = 0xf0826e,
    FLAME_SHRUNK = 0x6eaae6,
    FLAME_NEUTRAL = 0xe4e2de,
    FLAME_COLOURED_MODULES = 7,
};

uint32_t flame_module_colour(const struct flame_layout *layout, const char *module);
/* By module; in a comparison, by how much of the box's weight is growth. */
uint32_t flame_box_colour(const struct flame_layout *layout, const struct flame_box *box);
