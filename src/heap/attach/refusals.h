/* Why attaching is not safe or not allowed. Each error gives the cause and the way round it. */
#pragma once

#include "heap/attach/target.h"

/* It only reads /proc. */
gboolean refusals_check(const struct target *target, GError **error);

/*
 * Reads the seccomp filters of its threads, if they have any, which takes a stop of a moment.
 * `may_connect` says whether they would let a forked child reach the recorder.
 */
gboolean refusals_check_filters(const struct target *target, bool *may_connect, GError **error);
