/*
 * What the page's search field finds. Names are full of brackets, so the text matches as it is, and
 * also as a regular expression if it is one. That ignores case unless it has a capital.
 */
#pragma once

#include "view/view.h"

struct search {
    const char *text;
    GRegex *regex; /* or NULL */
};

/* It borrows the text. NULL for a text that is NULL or empty. */
struct search *search_new(const char *text);
void search_free(struct search *search);
DEFINE_OWNED(search)

/* By its label or its source file. */
bool search_matches(const struct search *search, const struct view_frame *frame);

/* Free both with g_free. The root never matches. */
bool *search_mark_frames(const struct search *search, const struct view *view);
/* For each node, whether its path has a matching frame. */
bool *search_mark_paths(const struct view *view, const bool *matching);

/* The sum over those paths. */
int64_t search_sum(const struct view *view, const bool *matching);
