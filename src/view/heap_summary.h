/* What the overview of a heap recording tells. */
#pragma once

#include "view/catalogue.h"
#include "view/sites.h"

/* The metrics of the heap's sites, and of mmap's. */
enum {
    SUMMARY_PEAK,
    SUMMARY_LIVE,
    SUMMARY_CALLS
};
enum {
    SUMMARY_MAPPED,
    SUMMARY_STILL_MAPPED
};

struct heap_summary {
    struct query query; /* the selections point to it */
    struct selection *heap;
    struct view *sites, *mmap_sites, *sizes;
    struct view *pool_sites; /* with the first two of the heap's metrics; NULL without pools */
    int64_t blocks, temporary;
    struct tree_cache cache;
};

struct heap_summary *heap_summary_new(const struct query *query, GError **error);
void heap_summary_free(struct heap_summary *summary);
DEFINE_OWNED(heap_summary)

/* Nobody saw the program end, as after an attach, so its blocks may yet be freed. */
static inline bool heap_summary_is_open(const struct heap_summary *summary)
{
    const struct recording *first = summary->query.shown.recordings->pdata[0];
    return first->wait_status < 0;
}

/* The peak is then the sum of each process's own, which they need not have had at one time. */
static inline bool heap_summary_adds_peaks(const struct heap_summary *summary)
{
    return summary->heap->parts->len > 1 ||
           recording_is_merge(summary->query.shown.recordings->pdata[0]);
}

/* With no process tracked, figures of 0 would pass for measurements. */
static inline bool heap_summary_is_known(const struct heap_summary *summary)
{
    return summary->heap->parts->len &&
           summary->sites->metrics[SUMMARY_PEAK].total[0] != METRIC_UNKNOWN;
}
