/* The part of an overview that lists the largest waits of each kind. */
#pragma once

#include "view/output.h"
#include "view/waits/ranking.h"

struct wait_section {
    const struct wait_kind *kind;
    struct wait_ranking *sites;
};

struct wait_summary {
    GArray *sections; /* of struct wait_section; there is at least one */
};

struct wait_summary *wait_summary_new(const GPtrArray *recordings, wait_stack_reader *read,
                                      GError **error);
void wait_summary_free(struct wait_summary *summary);
DEFINE_OWNED(wait_summary)

/* The profile that held the program up longest. */
const char *wait_summary_leader(const struct wait_summary *summary);

/* The struct ranked_wait of all kinds in one ranking, with the sums of two purposes. */
GArray *wait_summary_merge(const struct wait_summary *summary, int64_t *idle, int64_t *runtime);

/* A kind that held the program up no longer than this gets no list. */
int64_t wait_summary_most_small(const struct wait_summary *summary);
/* The totals of those kinds, as one line; or NULL. */
char *wait_summary_describe_small(const struct wait_summary *summary);

/* The kinds by how long they held the program up, then cut waits, running time and idle waits. */
void wait_summary_print(const struct wait_summary *summary, struct output *output);
void wait_summary_print_notes(const struct wait_summary *summary, struct output *output);
