/* What one run of make or ninja knows: its targets, their prerequisites and their commands. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"

/* Any file that the tool names, whether or not a rule makes it. */
struct target {
    char *name; /* as the tool has it */
    char *path; /* absolute, with no symbolic link before its end; NULL if it stands for no file */
    /* Of struct target. The second are from depfiles: a clean build does not know of them yet. */
    GPtrArray *declared, *discovered;
    bool has_recipe;
    bool is_described; /* the tool has told what it depends on */
    bool always_runs;
};

struct graph {
    char *directory;
    GPtrArray *targets;
    GPtrArray *makefiles; /* of struct target. make updates them before any other */
    GHashTable *by_name, *by_path, *by_command;
};

struct graph *graph_new(const char *directory);
void graph_free(struct graph *graph);
DEFINE_OWNED(graph)

/* Finds or adds a file. A symbolic link depends on the file that it leads to. */
struct target *graph_target(struct graph *graph, const char *name);
/* Adds a target that is no file, such as the step that makes several. */
struct target *graph_add_junction(struct graph *graph);
/* NULL if the tool does not know the path. */
struct target *graph_find(const struct graph *graph, const char *path);

void graph_add_command(struct graph *graph, struct target *target, const char *command);
/* The one target that has this command, however it is spaced and quoted; else NULL. */
struct target *graph_find_command(const struct graph *graph, const char *command);

/* The set of `roots`, the makefiles, and all that they depend on. */
GHashTable *graph_reach(const struct graph *graph, const GPtrArray *roots, bool with_discovered);
