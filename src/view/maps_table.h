/* The table of one process's mappings, each with a picture of its resident pages. */
#pragma once

#include "view/query.h"
#include "view/table.h"

extern const struct table_column maps_columns[];

/* `resident` holds struct page_run, or is NULL if they are not known. `page_size` may then be 0. */
struct table *maps_table_new(const GArray *mappings, const GArray *resident, uint32_t page_size);

/*
 * The stored table that the query's snapshot and process mean, in its one recording. It is an error
 * if there is none, or more than one.
 */
const struct mapping_table *maps_table_find(const struct query *query, GError **error);

/* How many tables the query means, and the first of them. */
size_t maps_table_count(const struct query *query, const struct mapping_table **first);

/* One line with the number of mappings and their totals. */
void maps_write_totals(const GArray *mappings, struct output *output);
