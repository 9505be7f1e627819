/* What ninja's tools tell of its graph and its deps log. They never regenerate the manifest. */
#pragma once

#include "builds/graph.h"
#include "builds/invocation.h"

gboolean ninja_describe(const struct invocation *invocation, char **environment,
                        struct graph *graph, GError **error);
