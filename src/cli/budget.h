/* --fail-above: reading the limit, and judging a view by it. */
#pragma once

#include "view/view.h"

struct budget {
    const char *text; /* NULL if there is none */
    bool is_share;    /* it limits the rise, to `percent` of the base's total */
    double percent;
    int64_t amount;
};

/* Reads `text`. Fails with ERROR_USAGE. */
gboolean budget_read(struct budget *budget, enum unit unit, bool has_base, GError **error);

/*
 * 0, or STATUS_OVER_BUDGET with the reason on stderr, and up to `limit` of those to blame. A total
 * that is unknown is an error.
 */
int budget_judge(const struct budget *budget, const struct view *view, size_t limit,
                 GError **error);
