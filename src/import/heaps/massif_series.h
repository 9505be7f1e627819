/* massif's snapshots as a series and a timeline. */
#pragma once

#include "import/stack_tree.h"

struct massif_snapshot {
    uint64_t number;
    int64_t time; /* 0 unless the file counts milliseconds */
    int64_t total;
    GArray *rows; /* of struct heap_row; NULL unless it is detailed */
    bool is_peak;
};

/* There is at least one. It may change their rows. */
void massif_series_store(GArray *snapshots, const struct stack_tree *stacks,
                         struct recording *recording);
