/* A process's mappings by PROCMAP_QUERY, which spares the kernel most of the work of printing. */
#pragma once

#include "profile/mappings.h"

/* What smaps_read gives without counters, and by that call where the kernel has no other way. */
GArray *maps_query(int process_fd, GError **error);
