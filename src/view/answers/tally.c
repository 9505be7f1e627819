#include "view/answers/tally.h"

static void count(struct tally *tally, const struct view_walk *walk)
{
    const struct view_metric *metric = &walk->view->metrics[0];
    if (walk->leaving) {
        tally->open--;
        return;
    }
    tally->self = metric_add(tally->self, metric->self[walk->node]);
    if (tally->open++ == 0)
        tally->total = metric_add(tally->total, metric->total[walk->node]);
}

frame_tallies *tallies_take(const struct held_view *held, const bool *marked)
{
    const struct view *view = held->view;
    frame_tallies *tallies = g_new0(frame_tallies, view->frame_count);
    struct view_walk walk = *held_view_links(held)->walk;
    while (view_walk_next(&walk)) {
        uint32_t frame = view->nodes[walk.node].frame;
        uint32_t above = view->nodes[view->nodes[walk.node].parent].frame;
        if (marked[frame]) {
            count(&tallies[frame][TALLY_OWN], &walk);
            count(&tallies[above][TALLY_CALLERS], &walk);
        }
        if (marked[above])
            count(&tallies[frame][TALLY_CALLEES], &walk);
    }
    return tallies;
}
