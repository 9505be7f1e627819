/* Charges the pages of one mapping to the ledger. */
#pragma once

#include "pages/ledger.h"
#include "pages/sharers.h"

struct books {
    const struct census *census;
    struct ledger *ledger;
    struct sharers *sharers; /* NULL unless the grouping has them */
    struct frames *frames;
    GHashTable *file_names; /* from struct mapped_file to its name among the frames' strings */
};

/* Does nothing if the grouping lacks the dimension. */
void books_name(const struct books *books, struct page_path *path, enum dimension dimension,
                const char *name);

/* `path` has the process's own names. The stretches, from stretches_make, are the mapping's. */
void mapping_charge(const struct books *books, const struct page_path *path,
                    const struct process_pages *process, size_t index,
                    const struct extent *stretches, size_t count);
