/* Tells the blocks that are lost directly from those that are lost through them. */
#pragma once

#include "heap/leaks/findings.h"
#include "heap/leaks/links.h"

/* `holders` is from holders_find. Of a cycle that nothing leads to, one block is direct. */
void losses_count(const struct links *graph, const uint32_t *holders,
                  struct leak_findings *findings);
