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
    GString *text; /* in place of those two: a whole answer */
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
    GMutex deriving;
    GSList *derived;
};

/* Fills the view and what it borrows from, or the text, or else the error. It holds no view. */
typedef void cache_builder(struct cached_view *cached, const void *context);

/* `key` tells apart the views of one subject and base. Requests for one view share one build. */
struct held_view *cache_hold(const struct question *question, const char *key, cache_builder *build,
                             const void *context, GError **error);

/* Works something out from a view, and gives its bytes. It does not derive in turn. */
typedef void *view_deriver(const struct held_view *held, size_t *size);
/* The result is made once, and lasts as long as the view. */
void *held_view_derive(const struct held_view *held, view_deriver *derive, GDestroyNotify destroy);

/* Writes an answer that takes no view from here. It counts as a build, and its text is kept. */
gboolean question_write_kept(const struct question *question, const struct answer *answer,
                             struct output *output, GError **error);

/* Drops every view that has this subject on either side. */
void cache_forget(const struct subject *subject);

static inline const struct view_links *held_view_links(const struct held_view *held)
{
    return ((const struct cached_view *)held)->links;
}
