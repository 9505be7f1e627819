/* How long work tells its caller where it is. */
#pragma once

#include <stddef.h>

struct progress {
    /* `total` is 0 when it is not known. A NULL `task` means that the work is over. */
    void (*report)(struct progress *progress, const char *task, size_t done, size_t total);
};

/* Cheap enough for every few thousand items. `progress` may be NULL. */
static inline void progress_report(struct progress *progress, const char *task, size_t done,
                                   size_t total)
{
    if (progress)
        progress->report(progress, task, done, total);
}
