/* The physical pages and swap slots that the chosen processes may share, and with how many. */
#pragma once

#include "base/cleanup.h"
#include "machine/pagemap_extents.h"

#define FRAME_GROUP_SIZE 8

/* Neighbours are kept together, since they tend to be mapped together. */
struct frame_group {
    uint64_t first; /* a key */
    struct frame_use {
        uint32_t mappers; /* on the whole machine; 0 for a page that is in no RSS */
        uint32_t chosen;  /* how many of those belong to the chosen processes */
        uint32_t sharers; /* a set, from sharers.h */
    } uses[FRAME_GROUP_SIZE];
};

/* GHashTable would take longer than the kernel does to read the page tables. */
struct frame_table {
    GArray *groups;
    uint32_t *slots; /* 1 + the index of a group, or 0 */
    unsigned slot_bits;
};

struct frame_table *frame_table_new(void);
void frame_table_free(struct frame_table *table);

/* That of an extent's first page; its others follow. 0 if the extent is not for this table. */
static inline uint64_t frame_key(const struct extent *extent)
{
    return extent->word & PAGEMAP_FRAME ? extent->word & (PAGEMAP_FRAME | PAGEMAP_SWAPPED) : 0;
}

/* Counts the pages of a chosen process. `extents` holds struct extent. */
void frame_table_add(struct frame_table *table, const GArray *extents);

static inline size_t frame_table_home(const struct frame_table *table, uint64_t key)
{
    return key / FRAME_GROUP_SIZE * 0x9e3779b97f4a7c15 >> (64 - table->slot_bits);
}

static inline uint32_t *frame_table_slot(const struct frame_table *table, uint64_t first)
{
    size_t mask = ((size_t)1 << table->slot_bits) - 1;
    size_t at = frame_table_home(table, first);
    while (table->slots[at] &&
           g_array_index(table->groups, struct frame_group, table->slots[at] - 1).first != first)
        at = (at + 1) & mask;
    return &table->slots[at];
}

/* Frames are scattered, so a loop over extents calls this to have the coming ones in the cache. */
static inline void frame_table_look_ahead(const struct frame_table *table,
                                          const struct extent *extent, size_t left)
{
    if (left <= 16)
        return;
    __builtin_prefetch(&table->slots[frame_table_home(table, frame_key(extent + 16))]);
    uint32_t slot = table->slots[frame_table_home(table, frame_key(extent + 8))];
    if (slot)
        __builtin_prefetch(&g_array_index(table->groups, struct frame_group, slot - 1).uses[2]);
}

/* NULL unless a chosen process maps it or a neighbour. */
static inline struct frame_use *frame_table_find(const struct frame_table *table, uint64_t key)
{
    uint32_t slot = *frame_table_slot(table, key - key % FRAME_GROUP_SIZE);
    return slot ? &g_array_index(table->groups, struct frame_group, slot - 1)
                       .uses[key % FRAME_GROUP_SIZE]
                : NULL;
}
