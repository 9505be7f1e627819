/* A process's mappings, from the text of maps, smaps or smaps_rollup. */
#pragma once

#include <stdbool.h>

#include "profile/mappings.h"

/* Gives an array from mappings_new. An error names the line. */
GArray *smaps_parse(const char *text, size_t size, GError **error);

/* Reads smaps, or without `counters` the much cheaper maps. `process_fd` is from
 * process_open_memory. */
GArray *smaps_read(int process_fd, bool counters, GError **error);
