/* Asks the kernel how often each frame is mapped. */
#pragma once

#include "pages/frame_table.h"

/* Sets `mappers` as it would be if proclens, which maps libc too, were not running. */
void frame_counts_read(struct frame_table *table, struct machine *machine);
