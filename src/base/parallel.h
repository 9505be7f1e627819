/* Work that is spread over the cores. It needs libc alone. */
#pragma once

#include <stddef.h>

typedef void parallel_work(void *context, size_t index);

/* Calls `work` once for each index below `count`, on this thread and others, and waits for all. */
void parallel_for(size_t count, parallel_work *work, void *context);
