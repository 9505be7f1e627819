/* Charges the pages of one mapping to the ledger. */
#pragma once

#include "pages/ledger.h"
#include "pages/sharers.h"

struct books {
    const struct census *census;
    struct ledger *ledger;
    struct sharers *sharers; /* NULL unless the grouping has them */
    struct frames *frames;
};

/* Does nothing if the grouping lacks the dimension. */
void books_name(const struct books *books, struct page_path *path, enum dimension dimension,
                const char *name);

/* `path` has the process's own names. The mapping has the extents from `first` up to `end`. */
void mapping_charge(const struct books *books, const struct page_path *path,
                    const struct process_pages *process, size_t index, size_t first, size_t end);
