/* Turns an image's state into profiles. */
#pragma once

#include "heap/names.h"
#include "probe/heap_reader.h"

struct harvest {
    struct heap_image *image;
    struct recording *recording;
    uint32_t image_index, snapshot;
    struct heap_summary summary;
    uint32_t site_count, mark_count;
    const struct heap_site *sites; /* a copy; NULL to read them from the state */
    const int64_t *resident;       /* for each site; NULL if it was not measured */

    /* Results. The caller frees the nodes, of which there is one for each site. */
    bool has_pools;
    uint32_t tree_index;
    uint32_t *site_nodes;
};

/* Adds the tree, the profiles, the modules' places and notes. */
void harvest_profiles(struct harvest *harvest, struct namer *namer);

/* For an image that has ended: adds the image too, and its timeline, at snapshot 0. */
void harvest_image(struct heap_image *image, struct namer *namer, struct recording *recording);
