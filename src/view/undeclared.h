/* The files that a build's rules read but do not depend on, and the formats for them. */
#pragma once

#include "view/filter.h"
#include "view/output.h"

/* All its strings are untrusted. */
struct finding {
    const char *path;
    const char *use;                        /* a constant, such as "read" */
    const char *rule, *directory, *command; /* of the reader. `rule` is relative to `directory` */
    const char *maker;                      /* the rule that makes the file, or NULL */
    bool is_race;                           /* nothing makes the reader wait for that rule */
};

struct undeclared {
    GArray *findings;
    GPtrArray *doubts; /* why findings may be missing, or wrong */
    size_t checked_commands, other_commands;
    GStringChunk *text;
};

struct undeclared *undeclared_new(void);
void undeclared_free(struct undeclared *undeclared);
DEFINE_OWNED(undeclared)

/* Copies the strings. */
void undeclared_add(struct undeclared *undeclared, struct finding finding);
void undeclared_doubt(struct undeclared *undeclared, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Keeps one finding for each rule and file that the filter lets by, with the races first. */
gboolean undeclared_settle(struct undeclared *undeclared, const struct filter *filter,
                           GError **error);

void undeclared_write_list(const struct undeclared *undeclared, struct output *output);
void undeclared_write_json(const struct undeclared *undeclared, struct output *output);
/* Sorted, each once. It has no room for the doubts. */
void undeclared_write_paths(const struct undeclared *undeclared, char ending,
                            struct output *output);
