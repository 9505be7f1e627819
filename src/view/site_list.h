/* Prints the largest sites of a view from sites_build. */
#pragma once

#include "view/output.h"
#include "view/view.h"

struct site_list {
    const char *title;
    size_t metric; /* an index into the view's */
    size_t lines;  /* it starts no site after this many, unless the output has a limit */
};

/* Prints nothing if there is no site. Adds the view_frame of each site shown to `shown`. */
void site_list_print_below(struct output *output, const struct view *sites, uint32_t group,
                           struct site_list list, GPtrArray *shown);

static inline void site_list_print(struct output *output, const struct view *sites,
                                   struct site_list list, GPtrArray *shown)
{
    site_list_print_below(output, sites, 0, list, shown);
}

/*
 * Ends a line that has reached `column` with a site and its callers: those down to `node`, or the
 * main ones if that is the site itself. Returns the number of lines that it took.
 */
size_t site_list_print_name(struct output *output, const struct view *view, uint32_t site,
                            uint32_t node, const struct view_metric *metric, size_t column);

/* " ← caller ← its caller", safe for a terminal: the main ones, or those down to `node`. */
char *site_describe_callers(const struct view *sites, uint32_t site,
                            const struct view_metric *metric, size_t width);
char *site_describe_path(const struct view *view, uint32_t site, uint32_t node, size_t width);

/* One paragraph on how to get symbols, if any of these frames lacks them. */
void site_list_advise(struct output *output, const GPtrArray *shown);
/* Its text, or NULL. */
char *site_list_advice(const GPtrArray *shown);
