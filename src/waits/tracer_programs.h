/* The BPF programs in the kernel. Only descriptors hold them, so they end with proclens. */
#pragma once

#include <glib.h>

#include "base/cleanup.h"
#include "wire/wait_trace.h"

struct programs {
    volatile struct trace_control *control;
    struct rule_bucket *rules;
    int ring_fd;

    struct bpf_object *object;
    struct bpf_link *iterator;
    GPtrArray *links, *call_links;
};

/* Loads and attaches them. They record nothing until a process is chosen and adopted. */
struct programs *programs_new(GError **error);
void programs_free(struct programs *programs);
DEFINE_OWNED(programs)

gboolean programs_choose(struct programs *programs, int pid, uint32_t image, GError **error);

/* Runs the iterator, and returns the number of threads that it acted on; or -1, with errno. */
int programs_pass(struct programs *programs, enum trace_pass pass);

/* From now on, no system call on the machine runs a program of ours. */
void programs_leave_calls(struct programs *programs);
/* Only the iterator is left. */
void programs_detach(struct programs *programs);

void programs_put_rule(struct programs *programs, uint64_t location, struct unwind_rule rule);

/* Of struct trace_total: all that are still in the kernel, once the programs are detached. */
GArray *programs_read_totals(struct programs *programs);
