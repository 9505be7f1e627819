/* A site is the innermost frame of a stack that is the program's own code. */
#pragma once

#include "view/classifier.h"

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

/* Places each row exactly, in a tree of that shape. A hidden frame is neither site nor caller. */
struct classifier *site_classifier_new(struct builder *builder);

/* The same for a whole query. Against a base, sites go by name, since a change moves lines. */
struct view *sites_run(const struct query *query, GError **error);

/* Whether the node's children are sites or further groups. */
bool sites_is_group(const struct view *sites, uint32_t node);

static inline bool sites_is_site(const struct view *sites, uint32_t node)
{
    return !sites_is_group(sites, node) && sites_is_group(sites, sites->nodes[node].parent);
}

/* The node itself, or the site of which it is a caller. */
uint32_t sites_site_of(const struct view *sites, uint32_t node);

/* "kind: ", or for the sites of holes "holes around ". Live blocks need no word. */
char *sites_describe_group(const struct view *owners, uint32_t group);
