/* One snapshot of one of a series' processes. */
#pragma once

#include "snapshot/owners.h"
#include "snapshot/series.h"

/* One process, through all its images. */
struct subject {
    int pid;
    int identity_fd; /* /proc/PID, which fails once the process is gone, even if its pid is not */
    uint32_t image;  /* NO_IMAGE before its first snapshot */
    struct allocators allocators;
    struct heap_tap *tap;
};

struct series {
    struct machine *machine;
    struct recording *recording;
    struct series_options options;
    GPtrArray *subjects;
    struct namer namer;
    struct file_layouts *layouts;
    GHashTable *ledger_frames;
    GArray *workers; /* of struct workers, at the latest snapshot; NULL before the first */
};

/* Adds its profiles and notes. Unless it is the last try, a process in mid-exec is a failure. */
gboolean subject_take(struct series *series, struct subject *subject, int64_t time,
                      bool is_last_try, GError **error);
