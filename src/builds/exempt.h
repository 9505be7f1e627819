/* The files that no rule has to declare. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `projects` holds the real paths of the builds' directories, below which nothing is the system's.
 */
bool path_is_exempt(const GPtrArray *projects, const char *path);
