/* The largest rows of a file set, for people. */
#pragma once

#include "view/files/set.h"
#include "view/output.h"

struct file_row {
    uint32_t entry;
    bool is_group; /* it stands for paths below the entry */
    struct file_amount amount;
};

struct file_ranking {
    /* What to rank. */
    const struct file_set *set;
    unsigned profiles;
    const uint32_t *rows; /* for each entry, the one whose row has it, or NO_ENTRY for none */
    bool by_count;
    size_t limit;

    /* What file_ranking_fill finds. */
    GArray *largest; /* of struct file_row; the caller frees it */
    size_t row_count;
    struct file_amount total, rest;
};

void file_ranking_fill(struct file_ranking *ranking);

/* Prints the size, count and label of each row, and a row for the rest. `top` is file_set_label's.
 */
void file_ranking_print(const struct file_ranking *ranking, uint32_t top, struct output *output);
/* The label of one, safe for a terminal. */
GString *file_row_describe(const struct file_ranking *ranking, const struct file_row *row,
                           uint32_t top);
