#include "view/site_list.h"

#include <string.h>

#include "base/text.h"
#include "profile/roles.h"
#include "view/style.h"

#define ARROW " ← "

enum {
    MOST_SITES = 5,
    /* Sites with less than this part of the whole are noise. */
    SMALLEST_PART = 1000,
    WIDEST_LINE = 200,
    NARROWEST_CALLER = 40,
    MOST_MODULES = 3,
};

static bool is_code(const struct view_frame *frame)
{
    return frame->kind == FRAME_FUNCTION || frame->kind == FRAME_ADDRESS;
}

/* "← caller ← its caller". One that accounts for only a part of the site says for how much. */
static char *describe_callers(const struct view *view, uint32_t site,
                              const struct view_metric *metric, size_t width)
{
    const int64_t *totals = metric->total;
    GString *text = g_string_new(NULL);
    for (uint32_t node = site;;) {
        g_autoptr(GArray) callers = view_rank_children(view, node, totals);
        size_t used = text_width(text->str);
        if (!callers->len)
            break;
        uint32_t caller = g_array_index(callers, uint32_t, 0);
        if (totals[caller] < metric->self[node] / 2)
            break; /* It would stand for stacks whose callers mostly have no name. */
        const char *whole = view_frame_of(view, caller)->name;
        char share[16] = "";
        if (totals[caller] > 0 && (double)totals[caller] < 0.95 * (double)totals[node])
            g_snprintf(share, sizeof share, " (%.0f%%)",
                       100.0 * (double)totals[caller] / (double)totals[site]);
        size_t taken = used + text_width(ARROW) + text_width(share);
        if (used && taken + MIN(strlen(whole), NARROWEST_CALLER) > width)
            break;
        g_autofree char *name = style_name(whole, width > taken ? width - taken : 1);
        g_string_append_printf(text, ARROW "%s%s", name, share);
        node = caller;
    }
    return g_string_free(text, FALSE);
}

char *site_describe_callers(const struct view *sites, uint32_t site,
                            const struct view_metric *metric, size_t width)
{
    const struct view_frame *frame = view_frame_of(sites, site);
    /* Such as libstdc++'s pool for exceptions, which would pass for a leak. */
    return is_code(frame) && is_system_module(frame->module)
               ? style_name(" (the runtime's own)", width)
               : describe_callers(sites, site, metric, width);
}

char *site_describe_path(const struct view *view, uint32_t site, uint32_t node, size_t width)
{
    GString *text = g_string_new(NULL);
    size_t each = view->nodes[node].parent == site ? width : width / 2;
    for (; node != site; node = view->nodes[node].parent) {
        g_autofree char *name = style_name(view_frame_of(view, node)->name,
                                           MAX(each, 2 * strlen(ARROW)) - text_width(ARROW));
        g_string_prepend(g_string_prepend(text, name), ARROW);
    }
    return g_string_free(text, FALSE);
}

size_t site_list_print_name(struct output *output, const struct view *view, uint32_t site,
                            uint32_t node, const struct view_metric *metric, size_t column)
{
    const struct view_frame *frame = view_frame_of(view, site);
    size_t room = MIN(style_room(output, column), WIDEST_LINE - column);
    g_autofree char *callers = node != site ? site_describe_path(view, site, node, room)
                                            : site_describe_callers(view, site, metric, room);
    bool wraps = style_frame(output, frame, room) + text_width(callers) > room;
    if (wraps)
        style_print(output, STYLE_PLAIN, "\n%*s", (int)column, "");
    style_print(output, STYLE_FAINT, "%s", callers);
    g_string_append_c(output->text, '\n');
    return 1 + wraps;
}

void site_list_print_below(struct output *output, const struct view *sites, uint32_t group,
                           struct site_list list, GPtrArray *shown)
{
    const struct view_metric *metric = &sites->metrics[list.metric];
    g_autoptr(GArray) ranked = view_rank_children(sites, group, metric->total);
    if (ranked->len)
        style_title(output, list.title);
    size_t count = MIN(ranked->len, output_limit(output, MOST_SITES));
    for (size_t i = 0, lines = 0; i < count && output_drain(output); i++) {
        uint32_t site = g_array_index(ranked, uint32_t, i);
        bool is_small = i && metric->total[site] < metric->total[0] / SMALLEST_PART;
        if (!output->limit && (lines >= list.lines || is_small))
            break;
        style_figures(output, metric->unit, metric->total[site], metric->total[0]);
        lines += site_list_print_name(output, sites, site, site, metric, STYLE_FIGURES_WIDTH);
        g_ptr_array_add(shown, (void *)view_frame_of(sites, site));
    }
}

static bool is_packaged(const char *module)
{
    return (g_str_has_prefix(module, "/usr/") && !g_str_has_prefix(module, "/usr/local/")) ||
           g_str_has_prefix(module, "/lib") || g_str_has_prefix(module, "/bin/") ||
           g_str_has_prefix(module, "/sbin/");
}

char *site_list_advice(const GPtrArray *shown)
{
    g_autoptr(GHashTable) modules = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) text = g_string_new(NULL);
    bool any_own = false, any_missing = false, any_stripped = false;
    for (size_t i = 0; i < shown->len; i++) {
        const struct view_frame *frame = shown->pdata[i];
        if (!is_code(frame) || !*frame->module || frame->module_detail == MODULE_LINES ||
            is_system_module(frame->module) || !g_hash_table_add(modules, (void *)frame->module))
            continue;
        any_own |= !is_packaged(frame->module);
        any_missing |= frame->module_detail == MODULE_MISSING;
        any_stripped |= frame->module_detail != MODULE_NAMES;
        if (g_hash_table_size(modules) <= MOST_MODULES)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                                   text_base_name(frame->module));
    }
    guint count = g_hash_table_size(modules);
    if (!count)
        return NULL;
    if (count > MOST_MODULES)
        g_string_append_printf(text, " and %u more", count - MOST_MODULES);
    g_string_append_printf(
        text,
        " %s no %s%s; %sinstall the -dbgsym package or set "
        "DEBUGINFOD_URLS, then record again",
        count == 1 ? "has" : "have", any_stripped ? "debug symbols" : "source lines",
        any_missing ? " (a file was gone or replaced)" : "", any_own ? "build with -g, " : "");
    return g_strdup(text->str);
}

void site_list_advise(struct output *output, const GPtrArray *shown)
{
    g_autofree char *advice = site_list_advice(shown);
    if (advice)
        style_paragraph(output, STYLE_STRONG, "symbols", advice);
}
