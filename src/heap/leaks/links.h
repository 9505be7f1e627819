/* The live blocks, and which of them each block and each root points into. */
#pragma once

#include "heap/leaks/memory.h"
#include "probe/block_walk.h"

#define NO_BLOCK UINT32_MAX

struct links_block {
    uint64_t start, size;
    uint32_t site;
    uint32_t first_edge; /* its edges end where those of the next block start */
};

struct links_root {
    uint64_t address; /* where the pointer is */
    uint32_t block;
};

struct links {
    GArray *blocks; /* of struct links_block, by rising address; once linked, one more ends them */
    uint32_t count;
    GArray *edges;   /* of uint32_t */
    GArray *roots;   /* of struct links_root, by rising address */
    GArray *regions; /* the index for links_find */
};

struct links *links_new(void);
void links_free(struct links *graph);
DEFINE_OWNED(links)

/* Its context is the graph. */
block_visitor links_add_blocks;

struct links_rules {
    const GArray *dead;        /* from dead_memory_find */
    struct page_run libc_data; /* where glibc's main arena is */
    bool uses_slack;           /* blocks may hold pointers beyond their size */
};

/* Finds the edges and the roots, in one pass over the memory. */
gboolean links_connect(struct links *graph, const struct memory *memory, struct links_rules rules,
                       GError **error);

/* After that: the block that has this address, or NO_BLOCK. */
uint32_t links_find(const struct links *graph, uint64_t address);

static inline const struct links_block *links_block(const struct links *graph, uint32_t index)
{
    return &g_array_index(graph->blocks, struct links_block, index);
}
