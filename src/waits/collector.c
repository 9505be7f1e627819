#include "waits/collector.h"

#include "base/clock.h"
#include "base/error.h"
#include "waits/advice.h"
#include "waits/source.h"

#define EXACT_NEEDS "exact figures need root, or CAP_BPF and CAP_PERFMON, and Linux 6.1 with BTF"

struct waits_collector {
    struct collector common;
    struct wait_options options;
    struct wait_task task;
    const struct wait_source_type *type;
    void *source; /* NULL if it could not be opened */
    bool has_started;
};

static gboolean open_source(struct waits_collector *collector, const struct wait_source_type *type,
                            GError **error)
{
    if (collector->source)
        collector->type->free(collector->source);
    collector->type = type;
    collector->source = NULL;
    collector->source = type->open(error);
    return collector->source != NULL;
}

static gboolean fall_back(struct waits_collector *collector, const GError *cause,
                          void (*warn)(const char *text), GError **error)
{
    if (collector->options.mode == WAIT_MODE_EXACT)
        return fail(error, ERROR_FAILED, "cannot trace with BPF: %s; " EXACT_NEEDS, cause->message);
    if (!open_source(collector, &wait_sampler, error))
        return FALSE;
    g_autofree char *text =
        g_strdup_printf("sampling, since BPF cannot be used: %s; " EXACT_NEEDS, cause->message);
    recording_add_note(collector->task.recording, NOTE_HINT, NO_IMAGE, "%s", text);
    if (warn)
        warn(text);
    return TRUE;
}

static gboolean choose_source(struct waits_collector *collector, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (collector->options.mode == WAIT_MODE_SAMPLE)
        return open_source(collector, &wait_sampler, error);
    return open_source(collector, &wait_tracer, &cause) || fall_back(collector, cause, NULL, error);
}

static void waits_free(struct collector *common)
{
    struct waits_collector *collector = (struct waits_collector *)common;
    if (collector->source)
        collector->type->free(collector->source);
    wait_ledger_free(collector->task.ledger);
    code_free(collector->task.code);
    g_free(collector);
}

static struct collector *waits_prepare(struct recording *recording,
                                       const struct collector_setup *setup, GError **error)
{
    const struct wait_options *options = setup->options;
    struct code *code = code_new();
    struct waits_collector *collector = g_new(struct waits_collector, 1);
    *collector = (struct waits_collector){
        .common.environment = environ,
        .options = *options,
        .task = {.recording = recording,
                 .code = code,
                 .ledger = wait_ledger_new(recording, code),
                 .awaits_exec = setup->command != NULL,
                 .all_calls = options->all_calls},
    };
    if (choose_source(collector, error))
        return &collector->common;
    waits_free(&collector->common);
    return NULL;
}

static gboolean start_source(struct waits_collector *collector, GError **error)
{
    collector->has_started = collector->type->start(collector->source, &collector->task, error);
    return collector->has_started;
}

static gboolean waits_start(struct collector *common, const struct collector_run *run,
                            GError **error)
{
    struct waits_collector *collector = (struct waits_collector *)common;
    collector->task.pids = run->pids;
    collector->task.origin = run->origin;
    if (collector->type != &wait_tracer)
        return start_source(collector, error);
    g_autoptr(GError) cause = NULL;
    return start_source(collector, &cause) ||
           (fall_back(collector, cause, run->warn, error) && start_source(collector, error));
}

static bool waits_is_over(struct collector *common)
{
    struct waits_collector *collector = (struct waits_collector *)common;
    return collector->type->is_over(collector->source);
}

static void waits_finish(struct collector *common, struct progress *progress)
{
    struct waits_collector *collector = (struct waits_collector *)common;
    struct recording *recording = collector->task.recording;
    if (!collector->has_started)
        return;
    int64_t duration = clock_now() - collector->task.origin;
    collector->type->stop(collector->source);
    recording->duration = duration;
    if (collector->type == &wait_tracer)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "exact mode, since BPF is allowed: each wait was timed in the kernel");
    waits_add_advice(recording, collector->task.awaits_exec ? NULL : collector->task.pids);
    wait_ledger_finish(collector->task.ledger, progress);
}

const struct collector_type waits_collector = {
    .name = "waits",
    .prepare = waits_prepare,
    .start = waits_start,
    .is_over = waits_is_over,
    .finish = waits_finish,
    .free = waits_free,
};

gboolean waits_check_exact(GError **error)
{
    struct waits_collector trial = {0};
    if (!open_source(&trial, &wait_tracer, error))
        return FALSE;
    trial.type->free(trial.source);
    return TRUE;
}
