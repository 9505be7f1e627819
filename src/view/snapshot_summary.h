/* What the overview of a snapshot or a series tells. */
#pragma once

#include "view/kinds.h"
#include "view/selection.h"

enum {
    SUMMARY_LONGEST_SERIES = 60
};

/* The metrics of the owners. */
enum {
    SUMMARY_RSS,
    SUMMARY_SWAP
};

/* What the heap profile says of the moment shown. */
struct heap_figures {
    bool is_tracked;
    int64_t live, blocks, resident;
};

struct snapshot_summary {
    struct query query; /* the selection points to it */
    struct selection *selection;
    struct view *owners;                    /* of the rss profile, from sites_build */
    int64_t totals[SUMMARY_LONGEST_SERIES]; /* for each snapshot of the owners' series */
    struct heap_figures heap;
    char *absence; /* a note on the processes that only `totals` count; or NULL */
};

struct snapshot_summary *snapshot_summary_new(const struct query *query, GError **error);
void snapshot_summary_free(struct snapshot_summary *summary);
DEFINE_OWNED(snapshot_summary)

/* For the node of a kind, the one whose children are its owners; 0 if they are not worth a list. */
uint32_t snapshot_owners_group(const struct view *owners, uint32_t node);
