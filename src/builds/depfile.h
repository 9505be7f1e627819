/* The lists of prerequisites that compilers write, in make's syntax. */
#pragma once

#include "builds/graph.h"

bool depfile_is_named_like_one(const char *path);

/* The prerequisites of all its rules, as targets of the graph. Empty if it cannot be read. */
GPtrArray *depfile_read(struct graph *graph, const char *path);
