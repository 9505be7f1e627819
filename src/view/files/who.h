/* Who touched a path, and how. */
#pragma once

#include "view/files/set.h"

/* A line for each of the first `limit` paths that the set shows, and one for the rest. Untrusted.
 */
GPtrArray *who_summarise(const struct file_set *set, size_t limit);
