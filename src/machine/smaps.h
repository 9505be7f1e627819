/* Reads the mappings of a process on any machine. */
#pragma once

#include <stdbool.h>

#include "machine/smaps_text.h"

/*
 * Reads smaps, or without `counters` the much cheaper maps, where the only flag that can be known
 * is MAPPING_DELETED. No two mappings overlap, even if the process changes them meanwhile. A
 * process that has exited is an error. `process_fd` is from process_open_memory.
 */
GArray *smaps_read(int process_fd, bool counters, GError **error);

/* The counters of all mappings added up, with no name and no addresses. False if unreadable. */
bool smaps_read_total(int process_fd, struct mapping *total);

/* For a mapping found in another way: takes the kernel's `name`, and makes the counters unknown. */
void smaps_complete(int process_fd, struct mapping *mapping, const char *name);
