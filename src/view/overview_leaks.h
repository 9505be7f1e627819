/* What the overviews of a heap and of snapshots say about a leak scan. */
#pragma once

#include "view/output.h"
#include "view/query.h"

/* It is empty, and prints nothing, if the recordings have no scan. */
struct leak_summary;

struct leak_summary *leak_summary_new(const struct query *query, GError **error);
void leak_summary_free(struct leak_summary *summary);
DEFINE_OWNED(leak_summary)

/* The sites, whose first metric is `leaked`; NULL without a scan. */
const struct view *leak_summary_sites(const struct leak_summary *summary);

/* Adds the view_frame of each site shown to `shown`. */
void leaks_print(struct output *output, const struct leak_summary *summary, GPtrArray *shown);

/* How much more of a site's blocks is lost at the end of a series than at its start. */
int64_t leaks_newly_lost(const struct leak_summary *summary, const struct view_frame *site);

/* For a site that grows in a series: how much more of it is lost, and what holds the rest. */
void leaks_print_fate(struct output *output, const struct leak_summary *summary,
                      const struct view_frame *site, size_t column);
