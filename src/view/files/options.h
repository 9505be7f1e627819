/* What a query can say about paths. It owns nothing, and whatever is 0 or NULL has its default. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "profile/accesses.h"

/* A set of file profiles is a bit for each, as in struct path_facts. */
#define PROFILE_BIT(profile) (1U << (profile))
#define EVERY_FILE_PROFILE (PROFILE_BIT(FILE_PROFILE_COUNT) - 1)

/* The set that "inputs", "inputs,outputs" or "all" names; 0 if a name is not a file profile's. */
unsigned file_profiles_parse(const char *names);

/* How much of the tree of paths a format reads from its view. */
enum path_shape {
    PATHS_TREE,
    PATHS_FOLDED_TREE, /* for people: see folding.h */
    PATHS_TOTAL,       /* the format reads the view's file set, and the tree has only the total */
};

struct path_options {
    const char *root;           /* paths outside it are dropped, and the others are relative */
    const GPtrArray *variables; /* of "NAME=DIR" */
    const GPtrArray *allowed;   /* of directories whose paths are dropped */
    const GPtrArray *targets;   /* of a depfile */
    const char *needed_by;      /* an option or a format that is only for files, for messages */
    enum path_shape shape;
    bool expanded;       /* views for people fold nothing */
    bool ends_with_null; /* in place of a newline */
};
