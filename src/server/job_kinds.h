/* What a job can record. Adding a kind takes a row in job_kinds.c. */
#pragma once

#include <jansson.h>

#include "base/progress.h"
#include "jobs/job.h"
#include "machine/machine.h"

/* What a request asks for. An amount that its kind does not take is METRIC_UNKNOWN. */
struct job_order {
    const struct job_kind *kind;
    int64_t pid, start_ticks;
    int64_t interval, count, duration;
    bool tree;
};

/* What the server gives a job to work with. */
struct job_means {
    struct machine *machine;
    const GPtrArray *words; /* the pid */
    const char *path;
    int cancel_fd;
    void (*warn)(const char *text);
    struct progress *progress;
};

struct job_kind {
    const char *name;
    const char *recorder; /* for the name of its file */
    const char *fields;   /* those that a request may have beside the usual ones, with spaces */
    struct job_order defaults;
    gboolean (*run)(const struct job_order *order, const struct job_means *means,
                    struct job_result *result, GError **error);
    bool is_local; /* it attaches, which the agent cannot do */
};

/* Fails with ERROR_USAGE. */
gboolean job_kind_check_machine(const struct job_kind *kind, const struct machine *machine,
                                GError **error);
/* The names of those that work there, as a JSON array. */
void job_kinds_append(GString *json, const struct machine *machine);

/* Fails with ERROR_USAGE. `host` is checked, and left to the caller. */
gboolean job_order_read(const json_t *json, struct job_order *order, GError **error);
