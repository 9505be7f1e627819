/* The pages of a process that a forked child no longer shares with it. */
#pragma once

#include "machine/machine.h"

/* An array of struct page_run: the private pages that only this process maps. NULL on failure. */
GArray *copies_read_own_pages(struct machine *machine, int pid);

/* Those of a child's own pages, which may be NULL, where its parent has a page too. */
GArray *copies_find(const GArray *own_pages, const GArray *resident_in_parent);

int64_t copies_size(const GArray *copies);
