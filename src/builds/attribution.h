/* Joins what a build did with what its tool knows. */
#pragma once

#include "builds/build_tree.h"

/*
 * Asks the tool for the build's graph, gives each step its rule, and accounts for the depfiles that
 * the steps wrote. The build above has to come first. On failure the build has no graph.
 */
gboolean build_attribute(struct build *build, const struct path_table *table, GError **error);
