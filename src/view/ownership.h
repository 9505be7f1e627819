/* The kinds of the rss profile, and those owners that need no search of a call stack. */
#pragma once

#include "view/builder.h"

/* Where the rows of a node go, as nodes of the builder. */
struct ownership {
    uint32_t group;
    uint32_t site; /* 0 if it has to be found in the call stack */
};

/* One for each node of the tree. Free with g_free. */
struct ownership *ownerships_find(struct builder *builder, const struct frames *frames,
                                  const struct tree_nodes *tree);
