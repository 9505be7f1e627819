/* What is read of a process at one moment, before any of it has a name. */
#pragma once

#include "heap/tap.h"
#include "machine/residency.h"
#include "snapshot/pins.h"

struct reading {
    GArray *counted;  /* the mappings with the kernel's figures, from just before the moment */
    GArray *mappings; /* at the moment */
    struct residency residency;
    const GArray *worker_pages; /* borrowed, from copies_read_own_pages; or NULL */
    GArray *copied;             /* of struct page_run */

    /* For a tracked process. */
    struct heap_tap *tap; /* borrowed; else NULL */
    GArray *known;        /* of struct page_run: where every block of the allocator is tracked */
    struct pins pins[PAGE_PLACES];
    bool consistent;
    /* With `keep_blocks`: the columns of a block table, but with sites for nodes. */
    bool keep_blocks;
    struct column_writer starts, sizes, sites;
    uint64_t last_start;
};

/* `counted`, `worker_pages`, `tap` and `keep_blocks` are set, and the rest is 0. Clear it whether
 * or not this fails. */
gboolean reading_take(struct reading *reading, int process_fd, bool pause, GError **error);
void reading_clear(struct reading *reading);

/* After heap_tap_add_profiles. */
void reading_add_blocks(struct reading *reading, struct recording *recording, uint32_t image,
                        uint32_t snapshot);
