/* Finds the blocks to which glibc's malloc gave a mapping of their own, by their headers. */
#pragma once

#include "base/cursor.h"

typedef void large_block_visitor(void *context, uint64_t start, uint64_t size);

/*
 * `runs` has resident pages by rising address, since reading any other would bring it in. Each run
 * is three numbers of wire/agent.h, in pages: the gap since the last, its count, and the rest of
 * its mapping. Without the right to read the memory, it finds nothing.
 */
void large_blocks_search(int process_fd, struct cursor runs, large_block_visitor *visit,
                         void *context);
