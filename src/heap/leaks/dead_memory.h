/* Memory whose words hold no block. All other memory outside the blocks is a root. */
#pragma once

#include "heap/leaks/still.h"

/* Whether the allocator's memory may have blocks that were made before an attach. */
bool dead_memory_is_attached(const struct still *still);

/* An array of struct page_run by rising start. They may overlap, and split pages. */
GArray *dead_memory_find(const struct still *still, const struct heap_tap *tap);

/* The range of the program's own mmap that has this address; or NULL. After the tap's walk. */
const struct heap_range *dead_memory_own_range(const struct heap_tap *tap, uint64_t address);
