/* Follows one process through its execs, and keeps its threads. */
#pragma once

#include "waits/sampler_thread.h"
#include "waits/source.h"

/* What all processes share. */
struct sampling {
    struct wait_task task;
    struct code_files files;
    struct fd_objects *objects;
    bool has_events;
    uint64_t round;
    /* A thread that has long been in one wait is looked at in one of so many rounds. */
    unsigned idle_stride;
    unsigned idle_count, busy_count; /* in this round */
    int64_t running;                 /* all that has been added to the ledger */
};

struct sampled_process {
    struct sampling *sampling;
    int pid, fd;
    struct sampled_image image;
    GPtrArray *threads;
    GHashTable *tids;
    bool awaits_exec;
    clockid_t clock; /* its running time, with that of dead threads */
    int64_t clock_start, clock_last, clock_read_at;
    int64_t running; /* of the image's threads that have ended */
};

enum process_origin {
    PROCESS_OLD,     /* it is older than the recording */
    PROCESS_NEW,     /* it began at about `born` */
    PROCESS_AWAITED, /* it is our own child, and has yet to become the command */
};

/* Takes over `fd`, which is from process_open. */
struct sampled_process *sampled_process_new(struct sampling *sampling, int pid, int fd,
                                            enum process_origin origin, int64_t born);

/* Each does nothing for a thread that is known. */
void sampled_process_add_thread(struct sampled_process *process, int tid, int64_t born);
void sampled_process_add_threads(struct sampled_process *process, int64_t born);

/* One round. False once the process has exited. */
bool sampled_process_look(struct sampled_process *process);

/* Adds the rest to the ledger, and frees it. */
void sampled_process_end(struct sampled_process *process);

/* Gives a row to what a `total` of running time has beyond what was `seen`, if that is enough. */
void sampling_add_missed(struct sampling *sampling, uint32_t image, const char *label,
                         int64_t total, int64_t seen);
