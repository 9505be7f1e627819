/* What the overview of `files` tells. */
#pragma once

#include "view/files/ranking.h"

/* It borrows the query. */
struct file_summary {
    struct file_set *set;
    GArray *notes; /* of struct view_note */
    bool is_complete;
    uint32_t project; /* the root directory, else where the command started; or NO_ENTRY */
    bool *is_own;
    uint32_t *folded[FILES_OUTPUTS + 1]; /* from file_set_fold */
    /* Interesting are the files that exist, but for the kernel's. Folding reduces them. */
    struct file_amount all, absent, interesting, reduced;
    int64_t counts[FILE_PROFILE_COUNT];
};

struct file_summary *file_summary_new(const struct query *query, GError **error);
void file_summary_free(struct file_summary *summary);
DEFINE_OWNED(file_summary)

/*
 * Ranks the project's own inputs or outputs, and the others, and returns their total. The rankings
 * come with only their limits.
 */
struct file_amount file_summary_rank(const struct file_summary *summary, enum file_profile profile,
                                     struct file_ranking *own, struct file_ranking *others);
