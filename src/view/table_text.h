/* A table for people, fitted to the output's width. */
#pragma once

#include "view/table.h"

/* Writes the first `count` rows. Returns the headings of the columns that had no room, or NULL. */
char *table_text_write(const struct table *table, size_t count, bool with_headings,
                       struct output *output);
