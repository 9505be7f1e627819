/* What GNU make knows. No recipe runs: not a `+` line, nor $(MAKE), nor one that makes a makefile.
 */
#pragma once

#include "builds/graph.h"
#include "builds/invocation.h"

gboolean make_describe(const struct invocation *invocation, char **environment, struct graph *graph,
                       GError **error);

/* The environment that it gives to its recipes, and so to the makes below it. NULL on failure. */
char **make_exports(const struct invocation *invocation, char **environment);
