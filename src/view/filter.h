/* The regular expressions of --focus, --ignore and --hide. They match bytes, so any name is safe.
 */
#pragma once

#include "profile/recording.h"

/* Bits. */
enum filter_action {
    FILTER_FOCUS = 1,
    FILTER_IGNORE = 2,
    FILTER_HIDE = 4,
    FILTER_BLACKLIST = 8, /* -b, which is only for paths of files */
};

/* Starts as {0}, which keeps everything. */
struct filter {
    GArray *patterns;
    unsigned actions; /* those that have a pattern; a copy with fewer ignores the others */
};

/* A pattern that matches bytes. The error has only the reason. */
GRegex *filter_compile(const char *pattern, GError **error);

/* Fails with ERROR_USAGE. */
gboolean filter_add(struct filter *filter, enum filter_action action, const char *pattern,
                    GError **error);
gboolean filter_add_all(struct filter *filter, enum filter_action action, const GPtrArray *patterns,
                        GError **error);
void filter_clear(struct filter *filter);

/* Finds the actions that have a pattern which matches `text`. */
gboolean filter_match_text(const struct filter *filter, const char *text, uint8_t *matched,
                           GError **error);

/*
 * For each frame, the actions that match: FILTER_HIDE by the frame itself, and the other two also
 * by those that it is inlined into. Free with g_free.
 */
uint8_t *filter_match_frames(const struct filter *filter, const struct frames *frames,
                             GError **error);

/* For each node, the actions of all the frames on its path. Free with g_free. */
uint8_t *filter_match_paths(const uint8_t *frame_matches, const struct tree_nodes *tree);

/* Whether a path stays, given the actions of all its frames together. */
static inline gboolean filter_keeps(const struct filter *filter, unsigned matched)
{
    return (matched & (FILTER_FOCUS | FILTER_IGNORE)) == (filter->actions & FILTER_FOCUS);
}
