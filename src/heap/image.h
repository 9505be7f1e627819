/* One tracked process image, from its hello until it is in the recording. */
#pragma once

#include <stdbool.h>

#include "heap/timeline.h"
#include "profile/recording.h"
#include "wire/heap_session.h"
#include "wire/heap_state.h"

#define HEAP_LIBRARY_PREFIX "libproclens-heap-"

struct heap_image {
    struct image about;
    int state_fd;
    struct heap_state *head; /* the state, up to its table of segments */
    int process_fd;          /* /proc/PID */
    int64_t origin;          /* the recording's start on the monotonic clock */
    bool is_foreign; /* another proclens records it, so it has no sampler, and its tokens are not
                        ours */

    struct held_files *held_files; /* if our agent records it: what its tokens mean; else NULL */
    bool is_cut_off;               /* the link to that agent dropped before its end */

    uint32_t modules_known;          /* the doorbell thread's */
    uint64_t used_before, allocated; /* the harvest thread's, for heap_image_allocate_ahead */
    struct sampler *sampler;         /* the reception thread's, until the image ends */
    struct image_names *names;       /* the harvest thread's */
    struct image_stacks *stacks;     /* likewise */
    struct leak_findings *leaks;     /* likewise; NULL unless leaks are looked for */
    int scans_due; /* how often it is in the harvest thread's queue before its end; atomic */
};

/* Takes over the state of a foreign image. NULL, with errno, on failure. */
struct heap_image *heap_image_of(int pid, int state_fd);
/* The same for a copy from another machine (heap/state_copy.h). It takes over `about` too. */
struct heap_image *heap_image_of_copy(struct image about, int state_fd);
/* Makes it one of our own. `earlier` had the pid until now, or is NULL. */
void heap_image_begin(struct heap_image *image, const struct heap_image *earlier, int64_t origin,
                      int64_t now);
void heap_image_free(struct heap_image *image);

/* Takes the clearing of new pages off a program whose state grows fast. */
void heap_image_allocate_ahead(struct heap_image *image);
