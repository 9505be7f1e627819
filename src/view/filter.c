#include "view/filter.h"

#include <stdbool.h>
#include <string.h>

#include "base/error.h"

/* Beside the actions that a string matches. */
enum {
    EVALUATED = 0x80
};

struct pattern {
    GRegex *regex;
    enum filter_action action;
    bool matches_files;
};

static const char *option_name(enum filter_action action)
{
    if (action == FILTER_BLACKLIST)
        return "-b";
    return action == FILTER_FOCUS ? "--focus" : action == FILTER_IGNORE ? "--ignore" : "--hide";
}

GRegex *filter_compile(const char *pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW, 0, &cause);
    if (!regex) {
        /* GLib's message repeats the pattern before the reason. */
        const char *reason = g_strrstr(cause->message, ": ");
        fail(error, ERROR_USAGE, "%s", reason ? reason + 2 : cause->message);
    }
    return regex;
}

gboolean filter_add(struct filter *filter, enum filter_action action, const char *pattern,
                    GError **error)
{
    GRegex *regex = filter_compile(pattern, error);
    if (!regex) {
        g_prefix_error(error, "%s '%s' is not a regular expression: ", option_name(action),
                       pattern);
        return FALSE;
    }
    if (!filter->patterns)
        filter->patterns = g_array_new(FALSE, FALSE, sizeof(struct pattern));
    /* Otherwise `--hide alloc` would take out every function of allocator.c. */
    struct pattern added = {regex, action, action != FILTER_HIDE || strchr(pattern, '/')};
    g_array_append_val(filter->patterns, added);
    filter->actions |= action;
    return TRUE;
}

gboolean filter_add_all(struct filter *filter, enum filter_action action, const GPtrArray *patterns,
                        GError **error)
{
    for (size_t i = 0; i < patterns->len; i++)
        if (!filter_add(filter, action, patterns->pdata[i], error))
            return FALSE;
    return TRUE;
}

void filter_clear(struct filter *filter)
{
    for (size_t i = 0; filter->patterns && i < filter->patterns->len; i++)
        g_regex_unref(g_array_index(filter->patterns, struct pattern, i).regex);
    g_clear_pointer(&filter->patterns, g_array_unref);
    filter->actions = 0;
}

static gboolean evaluate(const struct filter *filter, const char *text, bool is_file,
                         uint8_t *matched, GError **error)
{
    if (*matched & EVALUATED)
        return TRUE;
    *matched = EVALUATED;
    for (size_t i = 0; *text && i < filter->patterns->len; i++) {
        const struct pattern *pattern = &g_array_index(filter->patterns, struct pattern, i);
        g_autoptr(GError) cause = NULL;
        if ((filter->actions & pattern->action) && (!is_file || pattern->matches_files) &&
            g_regex_match_full(pattern->regex, text, -1, 0, 0, NULL, &cause))
            *matched |= pattern->action;
        if (cause)
            return fail(error, ERROR_FAILED, "%s: %s", option_name(pattern->action),
                        cause->message);
    }
    return TRUE;
}

gboolean filter_match_text(const struct filter *filter, const char *text, uint8_t *matched,
                           GError **error)
{
    *matched = 0;
    return !filter->actions || evaluate(filter, text, false, matched, error);
}

uint8_t *filter_match_frames(const struct filter *filter, const struct frames *frames,
                             GError **error)
{
    g_autofree uint8_t *matches = g_malloc0(frames->list->len);
    g_autofree uint8_t *names = g_malloc0(frames->strings->len);
    g_autofree uint8_t *files = g_malloc0(frames->strings->len);
    for (uint32_t i = 1; filter->actions && i < frames->list->len; i++) {
        const struct frame *frame = frames_get(frames, i);
        uint8_t *name = &names[frame->name], *file = &files[frame->file];
        if (!evaluate(filter, frames_string(frames, frame->name), false, name, error) ||
            !evaluate(filter, frames_string(frames, frame->file), true, file, error))
            return NULL;
        matches[i] = ((*name | *file) & ~EVALUATED) | (matches[frame->inlined_into] & ~FILTER_HIDE);
    }
    return g_steal_pointer(&matches);
}

uint8_t *filter_match_paths(const uint8_t *frame_matches, const struct tree_nodes *tree)
{
    uint8_t *matches = g_malloc0(tree->count);
    for (uint32_t node = 1; node < tree->count; node++)
        matches[node] = matches[tree->node[node].parent] | frame_matches[tree->node[node].frame];
    return matches;
}
