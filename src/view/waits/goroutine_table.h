/* How the goroutines of Go traces spent their lives: one row for each entry function. */
#pragma once

#include "view/table.h"

/*
 * Those that ran longest come first. Programs get nanoseconds, and people shares of the life.
 * `recordings` holds struct recording.
 */
struct table *goroutine_table_new(const GPtrArray *recordings, bool with_runtime);

/* Also finds how long the traces last together. */
int64_t goroutines_count(const GPtrArray *recordings, int64_t *duration);
