#include "view/waits/ranking.h"

#include <string.h>

#include "view/catalogue.h"

const struct wait_kind wait_kinds[] = {
    {"block", "on locks and channels"},
    {"io", "on the network and pipes"},
    {"syscall", "in system calls"},
    {"sleep", "asleep"},
    {"sched", "for a CPU, by who woke them"},
    {"start", "to start, by who created them"},
    {"gc", "for the collector and the runtime"},
    {0},
};

static int compare_places(const void *first, const void *second)
{
    const struct wait_verdict *a = &((const struct ranked_wait *)first)->verdict;
    const struct wait_verdict *b = &((const struct ranked_wait *)second)->verdict;
    int order = (int)a->purpose - (int)b->purpose ?: (int)a->topic - (int)b->topic;
    order = order ?: strcmp(a->site->label, b->site->label);
    return order ?: strcmp(a->cause, b->cause) ?: g_strcmp0(a->call, b->call);
}

static int compare_delays(const void *first, const void *second)
{
    const struct ranked_wait *a = first, *b = second;
    return (a->delay < b->delay) - (a->delay > b->delay) ?: compare_places(a, b);
}

static void merge_equal_places(GArray *list)
{
    g_array_sort(list, compare_places);
    struct ranked_wait *sites = (struct ranked_wait *)list->data;
    guint kept = 0;
    for (guint i = 0; i < list->len; i++) {
        if (!kept || compare_places(&sites[kept - 1], &sites[i]) != 0) {
            sites[kept++] = sites[i];
            continue;
        }
        if (sites[i].delay > sites[kept - 1].delay)
            sites[kept - 1].profile = sites[i].profile;
        sites[kept - 1].delay = metric_add(sites[kept - 1].delay, sites[i].delay);
        sites[kept - 1].count = metric_add(sites[kept - 1].count, sites[i].count);
    }
    g_array_set_size(list, kept);
}

void ranked_waits_sort(GArray *list)
{
    merge_equal_places(list);
    g_array_sort(list, compare_delays);
}

bool waits_have_children(const GPtrArray *recordings)
{
    for (size_t i = 0; i < recordings->len; i++) {
        const GArray *images = ((const struct recording *)recordings->pdata[i])->images;
        g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
        for (size_t j = 0; j < images->len; j++)
            g_hash_table_add(pids, GINT_TO_POINTER(g_array_index(images, struct image, j).pid));
        for (size_t j = 0; j < images->len; j++)
            if (g_hash_table_contains(
                    pids, GINT_TO_POINTER(g_array_index(images, struct image, j).parent_pid)))
                return true;
    }
    return false;
}

struct wait_verdict wait_path_read(const struct view *view, uint32_t node, wait_stack_reader *read,
                                   bool children_are_recorded)
{
    const struct view_frame *frames[WAIT_DEEPEST_READ];
    struct wait_stack stack = {view->profile, frames, 0, children_are_recorded};
    for (; node && stack.depth < WAIT_DEEPEST_READ; node = view->nodes[node].parent)
        frames[stack.depth++] = view_frame_of(view, node);
    return read(&stack);
}

static void add_stacks(struct wait_ranking *sites, wait_stack_reader *read)
{
    const struct view *view = sites->view;
    bool has_children = waits_have_children(sites->query.shown.recordings);
    for (uint32_t node = 1; node < view->node_count; node++) {
        if (!view->metrics[0].self[node])
            continue;
        struct ranked_wait site = {wait_path_read(view, node, read, has_children),
                                   view->metrics[0].self[node], view_self(view, "count", node),
                                   view->profile};
        enum wait_purpose purpose = site.verdict.purpose;
        sites->delays[purpose] = metric_add(sites->delays[purpose], site.delay);
        sites->counts[purpose] = metric_add(sites->counts[purpose], site.count);
        g_array_append_val(sites->list, site);
    }
}

struct wait_ranking *wait_ranking_new(const GPtrArray *recordings, const char *profile,
                                      wait_stack_reader *read, GError **error)
{
    OWNED(wait_ranking) sites = g_new0(struct wait_ranking, 1);
    sites->query = (struct query){.shown.recordings = recordings,
                                  .profile = profile,
                                  .metric = "delay",
                                  .detail = VIEW_BY_LINE,
                                  .all_metrics = true};
    sites->list = g_array_new(FALSE, FALSE, sizeof(struct ranked_wait));
    sites->view = query_run(&sites->query, error);
    if (!sites->view)
        return NULL;
    if (read)
        add_stacks(sites, read);
    ranked_waits_sort(sites->list);
    return g_steal_pointer(&sites);
}

void wait_ranking_free(struct wait_ranking *sites)
{
    g_clear_pointer(&sites->view, view_free);
    g_array_unref(sites->list);
    g_free(sites);
}

const char *wait_kind_longest(const GPtrArray *recordings, GError **error)
{
    bool is_go = recording_is_go(recordings->pdata[0]);
    wait_stack_reader *read = is_go ? go_stack_read : native_stack_read;
    const char *longest = wait_kinds->profile;
    int64_t most = 0;
    for (const struct wait_kind *kind = wait_kinds; kind->profile; kind++) {
        /* A native program's waits in a call are in another kind as well. */
        if (!catalogue_has_profile(recordings, kind->profile) ||
            (!is_go && g_str_equal(kind->profile, "syscall")))
            continue;
        OWNED(wait_ranking) sites = wait_ranking_new(recordings, kind->profile, read, error);
        if (!sites)
            return NULL;
        int64_t delay = metric_add(sites->delays[WAIT_HELD_UP], sites->delays[WAIT_IDLE]);
        if (delay > most) {
            most = delay;
            longest = kind->profile;
        }
    }
    return longest;
}
