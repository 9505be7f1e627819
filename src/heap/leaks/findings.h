/* What a scan found in one image, until that goes into a recording. */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"
#include "wire/heap_state.h"

enum leak_metric {
    LEAKED,
    LEAKED_COUNT,
    LEAKED_DIRECT,
    LEAKED_DIRECT_COUNT,
    LEAKED_INDIRECT,
    LEAK_SUPPRESSED,
    LEAK_METRICS,
};

#define LEAK_METRIC_NAMES                                                                          \
    "leaked", "leaked_count", "leaked_direct", "leaked_direct_count", "leaked_indirect",           \
        "suppressed"

struct holder {
    uint32_t parent, frame, depth;
    int64_t live, live_count;
};

struct leak_findings {
    char *failure;               /* why there was no scan; or NULL */
    char *remark;                /* why the process was held throughout; or NULL */
    bool is_partial;             /* some blocks are not tracked, though they should be */
    bool lacks_own_suppressions; /* the program has some that could not be read */
    bool has_old_heap;           /* the allocator has blocks from before a fork or an attach */
    bool is_of_ending;           /* the image was about to exit or exec */
    GHashTable *losses;          /* of LEAK_METRICS times int64_t, by site */
    GArray *holders;             /* of struct holder: a tree, with its root first */
};

struct leak_findings *leak_findings_new(void);
void leak_findings_free(struct leak_findings *findings);

/* The amounts of a site, to be added to. */
int64_t *leak_findings_of(struct leak_findings *findings, uint32_t site);

/* Sets `values`, which are 0 so far, unless they are to stay so. Returns whether it did. */
bool leak_findings_fill(const struct leak_findings *findings, uint32_t index,
                        const struct heap_site *site, int64_t values[LEAK_METRICS]);

/* Adds the profile `holders`, and notes. */
void leak_findings_record(const struct leak_findings *findings, struct recording *recording,
                          uint32_t image, uint32_t snapshot);
