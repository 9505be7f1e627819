/*
 * Makes one recording of many, which it needs one at a time. The merge has one snapshot, with the
 * profiles and notes of one moment of each. Timelines and typed tables are left behind.
 */
#pragma once

#include "view/query.h"

enum merger_grain {
    MERGER_SUMS,      /* adds up what the query need not tell apart: the result suits only that */
    MERGER_PROCESSES, /* keeps each image, and packs its profiles at once */
};

/* Of the query, which has to outlive it, it heeds the snapshot, the process and the machine. */
struct merger *merger_new(const struct query *query, enum merger_grain grain);
void merger_free(struct merger *merger);
DEFINE_OWNED(merger)

/* File profiles are sets, which need their table of paths. */
static inline bool merger_takes(const struct recording *recording)
{
    return !recording->access_tables->len;
}

gboolean merger_add(struct merger *merger, struct recording *recording, GError **error);

/* The merge as it grows. */
struct recording *merger_peek(const struct merger *merger);
/* Hands it over. */
struct recording *merger_finish(struct merger *merger);
