/* A recording's processes, as builds and the steps that each started. */
#pragma once

#include "builds/graph.h"
#include "builds/invocation.h"
#include "profile/accesses.h"

/* One process of make or ninja. */
struct build {
    struct invocation *invocation;
    const struct image *image;
    struct step *above;  /* that it is part of, or NULL */
    GHashTable *touched; /* by the tool itself: from node to enum access_way */
    GPtrArray *steps;
    struct graph *graph; /* NULL unless the tool has answered */
    bool has_failed;
    char **exports; /* the environment of its steps, once that is needed */
};

/* A child of a build, with its descendants down to the next build. */
struct step {
    struct build *build;
    const struct image *image; /* the first program that it ran; or NULL */
    GHashTable *touched;
    /* The rule that it belongs to, as the targets that it makes. Empty if none is known. */
    GPtrArray *targets;
    bool has_failed;
};

/* Of struct build, each after the one above it. They borrow the table's recording. */
GPtrArray *build_tree_new(const struct path_table *table, bool is_trusted);

/* The command as the rule has it, or as near as can be told. */
char *step_command(const struct step *step);

/* Runs over a table of what was touched. */
struct touch_walk {
    GHashTableIter position;
    uint32_t node, ways;
};

struct touch_walk touch_walk_start(GHashTable *touched);
/* Moves to the next node that was touched in any of these ways. */
bool touch_walk_next(struct touch_walk *walk, uint32_t ways);

static inline uint32_t touched_ways(GHashTable *touched, uint32_t node)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(touched, GUINT_TO_POINTER(node)));
}

/* The ways that give a file its content. */
#define ACCESS_MADE (ACCESS_WROTE | ACCESS_CREATED | ACCESS_RENAMED_TO)
