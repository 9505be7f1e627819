/* glibc's large blocks in a process of any machine, which takes one round trip. */
#pragma once

#include "snapshot/claims.h"

/* The places to look at. */
struct large_block_search {
    GByteArray *runs; /* as large_blocks_search takes them */
    uint64_t page_size, end;
};

struct large_block_search large_block_search_make(int process_fd);

/* Mappings come by rising address. */
void large_block_search_add(struct large_block_search *search, const struct mapping *mapping,
                            const GArray *resident);

/* Clears the search, and gives the blocks as struct page_run by rising address. */
GArray *large_block_search_finish(struct large_block_search *search, int process_fd);
