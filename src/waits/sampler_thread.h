/* Looks at one thread: whether it has run, and if so, where it is now. */
#pragma once

#include "waits/sampler_account.h"
#include "waits/sampler_descriptors.h"
#include "waits/sampler_stack.h"

/* What the threads of one image share. */
struct sampled_image {
    uint32_t index;
    int pid;
    struct wait_ledger *ledger;
    struct fd_objects *objects;
    struct image_code code;
    struct process_stat stat; /* from any of its threads, when it began */
    bool has_events;          /* perf events are allowed */
    bool main_joins;          /* the main thread's last wait was for another thread */
    bool was_refused;         /* a thread's call could not be read */
};

struct sampled_thread {
    struct sampled_image *image;
    struct task_files files;
    struct account account;
    char name[sizeof((struct process_stat){0}.name)];
    int64_t gone;       /* when it was first missed; or 0 */
    bool is_first_look; /* at a thread that is older than the recording */
    int64_t checked;    /* when its stat and status were last read while it ran */
    struct task_counters counters_checked;
    struct cpu_samples *cpu;
    GHashTable *stacks; /* the last sound one for each SP and PC */

    unsigned misses; /* readings in a row that gave no stack to trust */

    /* About the wait that it was last seen in. */
    struct task_call call; /* its PC is 0 once the tripwire was hit */
    struct seen_wait
        interrupted;  /* the last that was no stop, which restart_syscall goes on with */
    bool is_doubtful; /* a second reading may tell more */
    bool is_on_lock;
    int64_t review_age;
    int tripwire;
};

/* With `is_new`, all that the kernel has counted for it lies after `born`. NULL if it is gone, or
 * another image's. */
struct sampled_thread *sampled_thread_new(struct sampled_image *image, int process_fd, int tid,
                                          int64_t born, bool is_new);

enum look {
    LOOK_UNCHANGED,
    LOOK_CHANGED,
    LOOK_GONE,
    LOOK_EXEC, /* the image is over */
};

enum look sampled_thread_look(struct sampled_thread *thread);

/* Whether `stat`, of one of the image's threads, shows another program. */
bool sampled_image_is_replaced(const struct sampled_image *image, const struct process_stat *stat);

enum thread_end {
    END_ALONE,
    END_WITH_OTHERS, /* by an exit or an exec that another thread may have called */
    END_OF_RECORDING,
};

/* Adds it to the ledger, frees it, and returns its running time. */
int64_t sampled_thread_end(struct sampled_thread *thread, enum thread_end how);
