/* What the overview of `pages` tells: its largest rows, with several metrics side by side. */
#pragma once

#include "view/query.h"

#define PAGES_KEY                                                                                  \
    "rss is in RAM; pss splits shared pages; uss is not shared; written is private and changed"

enum {
    PAGES_MOST_COLUMNS = 7
};

/* The metrics that it looks at, the most important first, and then NULL. */
extern const char *const pages_overview_metrics[];

struct pages_line {
    const char *name;
    size_t depth; /* 0 for the total */
    bool is_rest; /* it stands for the siblings that have no line */
    int64_t values[PAGES_MOST_COLUMNS];
};

struct pages_summary {
    struct query query; /* the view points to it */
    struct view *view;
    const struct view_metric *columns[PAGES_MOST_COLUMNS];
    size_t column_count;
    GArray *lines;     /* of struct pages_line, depth first */
    char *reclaimable; /* what ending the processes would free; NULL for several recordings */
};

struct pages_summary *pages_summary_new(const struct query *query, size_t most_columns,
                                        size_t most_rows, GError **error);
void pages_summary_free(struct pages_summary *summary);
DEFINE_OWNED(pages_summary)
