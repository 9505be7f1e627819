/*
 * The views that were asked for lately, of all subjects together. It bounds their memory, and the
 * number of threads that build or read views at one time.
 */
#pragma once

#include "view/answers/answers.h"
#include "view/links.h"

struct cached_view {
    struct held_view held;
    struct view_links *links;
    /* What the view borrows from. */
    struct query query;
    struct parameters *parameters;
    GPtrArray *recordings, *base_recordings;
    /* The rest is the cache's own. */
    char *key;
    const struct subject *subject, *base; /* only ever compared */
    size_t size, references;
    bool is_ready;
    GError *error;
};

/* Fills the view and what it borrows from, or else the error. */
typedef void cache_builder(struct cached_view *cached, const void *context);

/* `key` tells apart the views of one subject and base. Requests for one view share one build. */
struct held_view *cache_hold(const struct question *question, const char *key, cache_builder *build,
                             const void *context, GError **error);

/* Drops every view that has this subject on either side. */
void cache_forget(const struct subject *subject);

static inline const struct view_links *held_view_links(const struct held_view *held)
{
    return ((const struct cached_view *)held)->links;
}
