/* The view options that the command line and the page share, by their long names. */
#pragma once

#include "base/parameters.h"
#include "view/query.h"

/* It ends with NULL. */
extern const char *const view_option_names[];

/*
 * Fills all of a query that needs no file. It borrows the values of `options`. The caller clears
 * its filter, whatever happens.
 */
gboolean view_options_read(const struct parameters *options, struct query *query, GError **error);

/* Reads a snapshot's number, which starts at 1. */
gboolean parse_snapshot(const char *text, uint32_t *snapshot, GError **error);
/* Reads --limit as struct output has it. A NULL `text` leaves `limit` alone. */
gboolean parse_limit(const char *text, size_t *limit, GError **error);
