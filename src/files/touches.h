/* Which image touched which path, and how. Memory follows the distinct pairs. */
#pragma once

#include "files/paths.h"
#include "profile/accesses.h"

/* Opened for writing, and not emptied. At the end it becomes ACCESS_WROTE or ACCESS_PROBED. */
#define ACCESS_COULD_WRITE (1U << 30)

struct touches {
    GArray *list; /* of struct access, whose node is a path's index; a pair can be there twice */
    size_t sort_at;
    uint32_t image_count, path_count;
};

void touches_init(struct touches *touches);
void touches_clear(struct touches *touches);

/* Also adds to the path's `ways`, which are those of all images. */
void touches_add(struct touches *touches, uint32_t image, struct path *path, uint32_t ways);

/* Orders the list by image and then by path, with each pair once. */
void touches_sort(struct touches *touches);
