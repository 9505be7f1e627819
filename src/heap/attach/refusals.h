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

/* Whether a halted thread may be borrowed for the library. */
gboolean refusals_check_borrowing(const struct target *target, int tid, GError **error);

/* For a leak scan: whether its memory can be read. */
gboolean refusals_check_reading(const struct target *target, GError **error);
/* Why tracees_stop passed a thread over, unless that has ended. */
gboolean refusals_explain_running(const struct target *target, int tid, GError **error);
/* Whether a halted thread may be borrowed for loan_fork. */
gboolean refusals_check_forking(const struct target *target, int tid, GError **error);
