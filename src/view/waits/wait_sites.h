/* The stacks of one wait profile, added up by site, with idle waits set apart. */
#pragma once

#include "view/query.h"
#include "view/waits/stack.h"

struct wait_kind {
    const char *profile;
    const char *meaning;
};

/* The profiles that hold whole waits, each wait in one of them. The last row is {0}. */
extern const struct wait_kind wait_kinds[];

struct wait_site {
    struct wait_verdict verdict;
    int64_t delay, count;
};

struct wait_sites {
    struct query query; /* the view points to it */
    struct view *view;
    GArray *list; /* of struct wait_site, the longest delay first */
    int64_t delays[WAIT_PURPOSE_COUNT], counts[WAIT_PURPOSE_COUNT];
};

/* Takes no filter and no base. */
struct wait_sites *wait_sites_new(const GPtrArray *recordings, const char *profile,
                                  wait_stack_reader *read, GError **error);
void wait_sites_free(struct wait_sites *sites);
DEFINE_OWNED(wait_sites)

/* Merges the equal sites in an array of struct wait_site, and puts the longest delay first. */
void wait_sites_rank(GArray *list);

/* The kind in which the program waited longest. The runtime's parked workers do not count. */
const char *wait_kind_longest(const GPtrArray *recordings, wait_stack_reader *read, GError **error);
