/*
 * Joins live blocks with the pages in one place. A page with any part of a block in it is pinned:
 * the allocator cannot give it back. Its bytes outside all blocks are holes, which the blocks there
 * share equally. The allocator's headers and rounding are holes too.
 */
#pragma once

#include "probe/block_walk.h"
#include "snapshot/claims.h"

struct pins {
    int64_t *block_bytes, *hole_bytes; /* by site */
    int64_t doubtful_bytes;            /* holes where there may be blocks that we do not know */
    GArray *pages;                     /* claims to the pinned pages */

    const GArray *runs, *known;
    size_t next_run;
    uint64_t page_size, covered; /* blocks so far end at `covered` */
    /* The page in hand. */
    uint64_t page, used;
    uint32_t *pinners;
    size_t pinner_count;
};

/* `known` holds the struct page_run in which all blocks are known. Both arrays must outlive this.
 */
struct pins pins_make(const GArray *runs, const GArray *known, uint32_t site_count,
                      uint64_t page_size);
void pins_clear(struct pins *pins);

/* Blocks come by rising address. */
void pins_add(struct pins *pins, const struct live_block *blocks, size_t count);
void pins_finish(struct pins *pins);
