/* Reads what `make --print-data-base` prints. */
#pragma once

#include "builds/graph.h"

/* The newline before the last database in make's output. */
char *make_database_find(char *output, GError **error);

/* Cuts `text` into pieces. A prerequisite that is declared twice is in the graph twice. */
void make_database_read(struct graph *graph, char *text);
