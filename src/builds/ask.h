/* Runs make or ninja, from PATH, in a process that cannot change files. */
#pragma once

#include "builds/invocation.h"

/*
 * Returns what the tool prints. It gets the invocation's files, options and variables, then
 * `question`, and with `with_goals` the goals. It is an error if the tool fails.
 *
 * Without Landlock in the kernel, only the question keeps the tool from writing.
 */
GString *ask(const struct invocation *invocation, char **environment, const char *const *question,
             bool with_goals, GError **error);

/* Cuts the next line off `*rest`, in place. NULL at the end. */
char *answer_next_line(char **rest);
