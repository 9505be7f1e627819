/* One tracked process image, from its hello until it is in the recording. */
#pragma once

#include <stdbool.h>

#include "heap/timeline.h"
#include "profile/recording.h"
#include "wire/heap_state.h"

/* Of the memory files, as /proc shows them after "/memfd:". */
#define HEAP_STATE_NAME "proclens-heap"
#define HEAP_SESSION_NAME "proclens-session"
#define HEAP_LIBRARY_PREFIX "libproclens-heap-"

struct heap_image {
    struct image about;
    int state_fd;
    struct heap_state *head; /* the state, up to its table of segments */
    int process_fd;          /* /proc/PID */
    int pid_fd;
    int64_t origin;  /* the recording's start on the monotonic clock */
    bool is_foreign; /* another proclens records it, so it has no sampler, and its tokens are not
                        ours */

    uint32_t modules_known;          /* the doorbell thread's */
    uint64_t used_before, allocated; /* the harvest thread's, for heap_image_allocate_ahead */
    struct sampler *sampler;         /* the reception thread's, until the image ends */
    struct image_names *names;       /* the harvest thread's */
    struct image_stacks *stacks;     /* likewise */
    struct leak_findings *leaks;     /* likewise; NULL unless leaks are looked for */
    int scans_due; /* how often it is in the harvest thread's queue before its end; atomic */
};

/* The largest state that RLIMIT_FSIZE allows; 0, with an error, if that is of no use. */
uint64_t heap_image_capacity(GError **error);

/* Makes a state for a process that is waiting for it. NULL, with errno, on failure. */
struct heap_image *heap_image_new(int pid, uint64_t capacity, int64_t now);
/* Takes over the state of a foreign image. */
struct heap_image *heap_image_of(int pid, int state_fd);
void heap_image_free(struct heap_image *image);

/* Takes the clearing of new pages off a program whose state grows fast. */
void heap_image_allocate_ahead(struct heap_image *image);
