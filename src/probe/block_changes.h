/* What was at the addresses that a program has changed since its gate was closed, by page. */
#pragma once

#include <stddef.h>

#include "wire/heap_state.h"

#define BLOCK_PAGE ((uint64_t)1 << HEAP_PAGE_BITS)
/* The most blocks that can start in a page. */
#define BLOCK_PLACES (BLOCK_PAGE / 8)

struct live_block {
    uint64_t start, size;
    uint32_t site;
};

struct page_changes {
    struct page_changes *next;
    uint64_t page;
    uint64_t places[BLOCK_PLACES / 64];
    uint32_t count, room;
    struct live_block blocks[]; /* site 0 for none */
};

/* It starts as zeros. */
struct block_changes {
    size_t bytes;
    struct page_changes *lists[1 << 15];
};

/* Only the first entry about an address tells how it was. Without memory, it is lost. */
void block_changes_add(struct block_changes *changes, const struct heap_journal_entry *entry);

/* Those of one page, to be freed with free; or NULL. */
struct page_changes *block_changes_take(struct block_changes *changes, uint64_t page);

void block_changes_clear(struct block_changes *changes);
