/* What the overview of another profiler's heap says: only what its format has. */
#pragma once

#include "view/selection.h"
#include "view/view.h"

enum {
    DUMP_LONGEST_SERIES = 60,
    DUMP_MOST_METRICS = 6,
};

struct dump_summary {
    struct query query;
    struct selection *selection;
    struct view *sites; /* from sites_build; its first metric has the series */
    /* For each of its metrics. Those without a title get no list of sites. */
    const char *meanings[DUMP_MOST_METRICS], *titles[DUMP_MOST_METRICS];
};

/* The recordings have a heap profile. */
struct dump_summary *dump_summary_new(const struct query *query, GError **error);
void dump_summary_free(struct dump_summary *summary);
DEFINE_OWNED(dump_summary)
