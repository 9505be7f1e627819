/* --leaks and --suppressions, for the commands that take them. */
#pragma once

#include "cli/arguments.h"
#include "heap/leaks/suppressions.h"
#include "view/query.h"

/* `*suppressions` stays NULL if there are none. */
gboolean leak_options_read(const struct arguments *arguments, bool *finds_leaks,
                           struct suppressions **suppressions, GError **error);

/* With --leaks, a view of the heap shows `leaked` unless another metric is named. */
void leak_options_choose_metric(const struct arguments *arguments, struct query *query);
