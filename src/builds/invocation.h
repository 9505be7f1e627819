/*
 * The part of a recorded command line of make or ninja that is safe to use again. Nothing else
 * from a recording reaches a program: options are never passed on as they were written.
 */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"

enum tool {
    TOOL_MAKE,
    TOOL_NINJA,
};

struct invocation {
    enum tool tool;
    char *start;     /* the directory that it was started in */
    char *directory; /* after each -C */
    /* Of strings. The last two pass from a make to the makes below it. */
    GPtrArray *files, *goals, *options, *variables;
    char *refusal;      /* why the tool must not be asked; or NULL */
    GPtrArray *omitted; /* the arguments that bear on the answer, and were left out */
};

/*
 * NULL if the image is no build: another program, or a tool that only answers a question. `parent`
 * is the build above it, or NULL. With `is_trusted`, this very process has just run the command.
 */
struct invocation *invocation_new(const struct image *image, const struct invocation *parent,
                                  bool is_trusted);
void invocation_free(struct invocation *invocation);
DEFINE_OWNED(invocation)

const char *invocation_program(const struct invocation *invocation);

/* Whether a file that -f names is no longer there. */
bool invocation_lacks_file(const struct invocation *invocation);
