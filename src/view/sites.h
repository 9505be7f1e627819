/* A site is the innermost frame of a stack that is the program's own code. */
#pragma once

#include "view/rows.h"

/*
 * A view that is upside down and shallow: the root's children are sites, told apart by line, and
 * below each are up to two of its callers. It merges no stacks, so it is cheap. The totals of sites
 * are exact; in a large profile, those of callers are sampled. It takes no filter and no base.
 *
 * In the rss profile, sites are below their kind, or below its holes. Of memory without a call
 * stack, the site is what follows the kind, such as a file or a thread.
 */
struct view *sites_build(const struct selection *selection, struct tree_cache *cache,
                         GError **error);

/* Whether the node's children are sites or further groups. */
bool sites_is_group(const struct view *sites, uint32_t node);
