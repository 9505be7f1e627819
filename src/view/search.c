#include "view/search.h"

#include <string.h>

#include "view/filter.h"

struct search *search_new(const char *text)
{
    if (!text || !*text)
        return NULL;
    g_autofree char *pattern = g_strconcat(strpbrk(text, G_CSET_A_2_Z) ? "" : "(?i)", text, NULL);
    struct search *search = g_new(struct search, 1);
    *search = (struct search){text, filter_compile(pattern, NULL)};
    return search;
}

void search_free(struct search *search)
{
    g_clear_pointer(&search->regex, g_regex_unref);
    g_free(search);
}

static bool matches_text(const struct search *search, const char *text)
{
    return *text && (strstr(text, search->text) ||
                     (search->regex && g_regex_match(search->regex, text, 0, NULL)));
}

bool search_matches(const struct search *search, const struct view_frame *frame)
{
    return matches_text(search, frame->label) || matches_text(search, frame->file);
}

bool *search_mark_frames(const struct search *search, const struct view *view)
{
    bool *matching = g_new0(bool, view->frame_count);
    for (uint32_t frame = 1; frame < view->frame_count; frame++)
        matching[frame] = search_matches(search, &view->frames[frame]);
    return matching;
}

bool *search_mark_paths(const struct view *view, const bool *matching)
{
    bool *marks = g_new0(bool, view->node_count);
    for (uint32_t node = 1; node < view->node_count; node++)
        marks[node] = marks[view->nodes[node].parent] | matching[view->nodes[node].frame];
    return marks;
}

int64_t search_sum(const struct view *view, const bool *matching)
{
    g_autofree bool *marks = search_mark_paths(view, matching);
    int64_t sum = 0;
    for (uint32_t node = 1; node < view->node_count; node++)
        if (marks[node])
            sum = metric_add(sum, view->metrics[0].self[node]);
    return sum;
}
