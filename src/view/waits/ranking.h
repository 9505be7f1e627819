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

struct ranked_wait {
    struct wait_verdict verdict;
    int64_t delay, count;
    const char *profile; /* one that has a large part of it */
};

struct wait_ranking {
    struct query query; /* the view points to it */
    struct view *view;
    GArray *list; /* of struct ranked_wait, the longest delay first */
    int64_t delays[WAIT_PURPOSE_COUNT], counts[WAIT_PURPOSE_COUNT];
};

/* Takes no filter and no base. Without `read` the list stays empty. */
struct wait_ranking *wait_ranking_new(const GPtrArray *recordings, const char *profile,
                                      wait_stack_reader *read, GError **error);
void wait_ranking_free(struct wait_ranking *sites);
DEFINE_OWNED(wait_ranking)

/* Whether any recorded process is the child of another. */
bool waits_have_children(const GPtrArray *recordings);

/* Reads the stack that ends in a node other than the root. */
struct wait_verdict wait_path_read(const struct view *view, uint32_t node, wait_stack_reader *read,
                                   bool children_are_recorded);

/* Merges the equal sites in an array of struct ranked_wait, and puts the longest delay first. */
void ranked_waits_sort(GArray *list);

/* The kind in which the program waited longest. Parents and the runtime's workers do not count. */
const char *wait_kind_longest(const GPtrArray *recordings, GError **error);
