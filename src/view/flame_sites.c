#include "view/flame_sites.h"

#include "profile/roles.h"

/* Roles are judged on a recording's frames, so the view's are put back into that form. */
static uint8_t *judge_frames(const struct view *view)
{
    uint8_t *judged = g_new0(uint8_t, view->frame_count);
    OWNED(roles) roles = roles_new();
    struct frames frames;
    frames_init(&frames);
    for (uint32_t i = 1; i < view->frame_count; i++) {
        const struct view_frame *shown = &view->frames[i];
        struct module module = {.path = frames_intern(&frames, shown->module)};
        struct frame frame = {
            .kind = shown->kind,
            .name = frames_intern(&frames, shown->name),
            .file = frames_intern(&frames, shown->file),
            .module = frames_add_module(&frames, module),
        };
        judged[i] = (uint8_t)roles_judge(roles, &frames, frames_add(&frames, frame));
    }
    frames_clear(&frames);
    return judged;
}

static int compare_sites(const void *left, const void *right)
{
    int64_t a = view_magnitude(((const struct flame_site *)left)->value);
    int64_t b = view_magnitude(((const struct flame_site *)right)->value);
    return (a < b) - (a > b);
}

GArray *flame_sites_rank(const struct view *view)
{
    g_autofree uint8_t *roles = judge_frames(view);
    g_autofree uint32_t *site_of = g_new0(uint32_t, view->node_count);
    g_autofree int64_t *values = g_new0(int64_t, view->frame_count);
    for (uint32_t node = 1; node < view->node_count; node++) {
        struct tree_node at = view->nodes[node];
        uint32_t above = site_of[at.parent];
        bool is_better = roles[at.frame] == ROLE_OWN ||
                         (roles[at.frame] == ROLE_UNNAMED && roles[above] != ROLE_OWN);
        site_of[node] = is_better ? at.frame : above;
        int64_t *value = &values[site_of[node] ?: at.frame];
        *value = metric_add(*value, view->metrics[0].self[node]);
    }
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(struct flame_site));
    for (uint32_t frame = 1; frame < view->frame_count; frame++) {
        struct flame_site site = {&view->frames[frame], values[frame]};
        if (view_magnitude(site.value))
            g_array_append_val(sites, site);
    }
    g_array_sort(sites, compare_sites);
    return sites;
}
