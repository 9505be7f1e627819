#include "base/text.h"
#include "view/chart.h"
#include "view/growth.h"
#include "view/overview_snapshot.h"
#include "view/site_list.h"
#include "view/sites.h"
#include "view/style.h"

enum {
    MOST_ROWS = 5,
    CHANGE_WIDTH = 11,
    PACE_WIDTH = 15,
    CHART_WIDTH = 12,
    SLOWEST_A_SECOND = 1024,
};

static struct unit_text describe_pace(struct growth growth)
{
    struct unit_text pace;
    if (growth.shape < GROWTH_STEADY) {
        static const char *const shapes[] = {[GROWTH_UNEVEN] = "up and down",
                                             [GROWTH_JUMP] = "in one jump",
                                             [GROWTH_STEPS] = "in steps"};
        g_strlcpy(pace.text, shapes[growth.shape], sizeof pace.text);
        return pace;
    }
    bool is_slow = growth.rate < SLOWEST_A_SECOND;
    double amount = MIN(is_slow ? growth.rate * 3600 : growth.rate, 0x1p62);
    g_snprintf(pace.text, sizeof pace.text, "%s/%s", unit_format(UNIT_BYTES, (int64_t)amount).text,
               is_slow ? "h" : "s");
    return pace;
}

/* "kind: ", or for a site of holes "holes around ". Live blocks need no word. */
static char *describe_group(const struct view *owners, uint32_t group)
{
    const char *name = view_frame_of(owners, group)->name;
    if (owners->nodes[group].parent)
        return g_strdup("holes around ");
    enum kind kind = kind_find(name);
    return kind > KIND_HEAP ? g_strconcat(name, ": ", NULL) : g_strdup("");
}

static void print_row(struct output *output, const struct view *owners, struct growth growth,
                      GPtrArray *shown)
{
    uint32_t site = growth.node;
    while (!sites_is_group(owners, owners->nodes[site].parent))
        site = owners->nodes[site].parent;
    style_print(output, STYLE_ACCENT, "%*s", CHANGE_WIDTH,
                style_amount(UNIT_BYTES, growth.change, true).text);
    style_print(output, growth.shape == GROWTH_STEADY ? STYLE_WARNING : STYLE_FAINT, "%*s  ",
                PACE_WIDTH - 2, describe_pace(growth).text);
    size_t chart = chart_sparkline(output, owners, growth.node, CHART_WIDTH);
    g_autofree char *group = describe_group(owners, owners->nodes[site].parent);
    style_print(output, STYLE_PLAIN, "  %s", group);
    site_list_print_name(output, owners, site, growth.node,
                         CHANGE_WIDTH + PACE_WIDTH + chart + 2 + text_width(group));
    g_ptr_array_add(shown, (void *)view_frame_of(owners, site));
}

static bool is_our_own(const struct view *owners, uint32_t node)
{
    while (owners->nodes[node].parent)
        node = owners->nodes[node].parent;
    return kind_find(view_frame_of(owners, node)->name) == KIND_PROCLENS;
}

void growth_print(struct output *output, const struct view *owners, GPtrArray *shown)
{
    g_autoptr(GArray) ranked = growth_rank(owners);
    size_t printed = 0;
    for (size_t i = 0; i < ranked->len && printed < output_limit(output, MOST_ROWS); i++) {
        struct growth growth = g_array_index(ranked, struct growth, i);
        if (is_our_own(owners, growth.node))
            continue;
        if (!printed++)
            style_title(output, growth.shape == GROWTH_STEADY ? "What grew, steady growth first"
                                : owners->snapshot_count > 2  ? "What grew, none of it steadily"
                                                              : "What grew");
        print_row(output, owners, growth, shown);
    }
    if (!printed)
        style_title(output, "Nothing grew");
}
