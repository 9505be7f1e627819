/* A view's first metric for each frame, whatever its callers. */
#pragma once

#include "view/kinds.h"

struct function {
    const struct view_frame *frame;
    enum kind kind; /* in the rss profile, a frame has a row for each kind that it is in */
    int64_t self;
    int64_t total; /* of the paths that have the frame, each once however often it recurs */
};

/*
 * An array of struct function, by self and then by total, the largest first. With `whole_files`, a
 * file in the rss profile has its sections and symbols as its own.
 */
GArray *functions_rank(const struct view *view, bool whole_files);
/* The same in the order of the top table. */
GArray *functions_rank_for_people(const struct view *view);

/* By self and then by total, the largest first. */
void functions_sort(GArray *functions);
/* Keeps the first `count`, and those that are among the `count` largest by total. */
void functions_keep_largest(GArray *ranked, size_t count);
