#include "heap/collector.h"

#include "base/clock.h"
#include "heap/attach/attach.h"
#include "heap/harvest.h"
#include "heap/leaks/scan.h"
#include "heap/reception.h"
#include "heap/remote_reception.h"
#include "heap/stacks.h"

/* Names are looked up while the program runs, so that little is left when it ends. */
#define FIRST_NAMING_INTERVAL (5 * MILLISECOND)
#define LAST_NAMING_INTERVAL (200 * MILLISECOND)
#define SAVING_INTERVAL (SECOND / 2)

struct heap_collector {
    struct collector common;
    struct heap_options options;
    struct recording *recording;
    struct namer namer;
    struct reception *reception; /* on this machine; for another, the next two */
    struct remote_images *remote_images;
    struct remote_reception *remote;
    struct attachments *attachments; /* NULL for a command */
    GAsyncQueue *ended;              /* of struct heap_image; the collector itself comes last */
    GAsyncQueue *done;               /* the collector, from the harvester */
    GThread *harvester;
    struct collector_run run;
};

static void heap_collector_free(struct heap_collector *collector);
DEFINE_OWNED(heap_collector)

static gboolean prepare_here(struct heap_collector *collector, const struct collector_setup *setup,
                             GError **error)
{
    collector->reception = reception_new(collector->options.sample_bytes, collector->namer.binaries,
                                         collector->ended, error);
    if (!collector->reception)
        return FALSE;
    if (collector->options.finds_leaks)
        reception_find_leaks(collector->reception);
    if (setup->command)
        collector->common.environment =
            reception_environment(collector->reception, setup->command[0], collector->recording);
    else
        collector->attachments = attachments_new(collector->reception);
    return TRUE;
}

static gboolean prepare_remote(struct heap_collector *collector,
                               const struct collector_setup *setup, GError **error)
{
    collector->remote_images =
        remote_images_new(setup->machine, collector->namer.binaries, collector->ended);
    collector->remote = remote_reception_new(setup->machine, collector->remote_images,
                                             collector->options.sample_bytes, setup->command[0],
                                             collector->recording, error);
    return collector->remote != NULL;
}

static struct collector *heap_prepare(struct recording *recording,
                                      const struct collector_setup *setup, GError **error)
{
    OWNED(heap_collector) collector = g_new(struct heap_collector, 1);
    *collector = (struct heap_collector){
        .options = setup->options ? *(const struct heap_options *)setup->options
                                  : (struct heap_options){0},
        .recording = recording,
        .namer = namer_make(&recording->frames),
        .ended = g_async_queue_new(),
        .done = g_async_queue_new(),
    };
    if (!(setup->machine ? prepare_remote : prepare_here)(collector, setup, error))
        return NULL;
    /* Its moment is each image's own end. */
    recording_add_snapshot(
        recording, (struct snapshot){.label = g_strdup(setup->command ? "exit" : "detach")});
    return &g_steal_pointer(&collector)->common;
}

static void name_running_images(struct heap_collector *collector)
{
    g_autoptr(GPtrArray) images = collector->remote
                                      ? remote_images_running(collector->remote_images)
                                      : reception_running(collector->reception);
    for (size_t i = 0; i < images->len; i++) {
        if (!collector->remote)
            heap_image_allocate_ahead(images->pdata[i]);
        image_stacks_update(images->pdata[i], &collector->namer, false);
    }
}

static void *run_harvester(void *context)
{
    struct heap_collector *collector = context;
    int64_t saved_at = collector->run.origin - SAVING_INTERVAL;
    for (bool unsaved = true;;) {
        int64_t age = clock_now() - collector->run.origin;
        int64_t wait = CLAMP(age / 200, FIRST_NAMING_INTERVAL, LAST_NAMING_INTERVAL);
        void *image = g_async_queue_timeout_pop(collector->ended, wait / 1000);
        if (image == collector)
            break;
        if (image == &collector->options) {
            g_async_queue_push(collector->done, image);
            continue;
        }
        if (image && g_atomic_int_get(&((struct heap_image *)image)->scans_due)) {
            g_atomic_int_add(&((struct heap_image *)image)->scans_due, -1);
            leaks_scan(image, &collector->namer, collector->options.suppressions);
        } else if (image) {
            if (collector->options.finds_leaks)
                leaks_conclude(image);
            harvest_image(image, &collector->namer, collector->recording);
            heap_image_free(image);
            unsaved = true;
        }
        if (g_async_queue_length(collector->ended) > 0)
            continue;
        if (unsaved && clock_now() - saved_at >= SAVING_INTERVAL) {
            collector->run.save(collector->run.context);
            saved_at = clock_now();
            unsaved = false;
        }
        if (!image)
            name_running_images(collector);
    }
    g_async_queue_push(collector->done, collector);
    return NULL;
}

static gboolean heap_start(struct collector *common, const struct collector_run *run,
                           GError **error)
{
    struct heap_collector *collector = (struct heap_collector *)common;
    collector->run = *run;
    struct attachments *attachments = collector->attachments;
    return (!attachments || attachments_prepare(attachments, run->pids, error)) &&
           (collector->remote ? remote_reception_start(collector->remote, error)
                              : reception_start(collector->reception, run->origin, error)) &&
           (collector->harvester =
                g_thread_try_new("harvester", run_harvester, collector, error)) &&
           (!attachments || attachments_begin(attachments, run->warn, error));
}

static bool heap_is_over(struct collector *common)
{
    return attachments_are_over(((struct heap_collector *)common)->attachments);
}

static void stop(struct heap_collector *collector, struct progress *progress)
{
    if (collector->remote)
        remote_reception_stop(collector->remote);
    else if (collector->reception)
        reception_stop(collector->reception);
    if (!collector->harvester)
        return;
    size_t total = g_async_queue_length(collector->ended) + 1;
    g_async_queue_push(collector->ended, collector);
    while (!g_async_queue_timeout_pop(collector->done, G_USEC_PER_SEC / 10)) {
        int left = g_async_queue_length(collector->ended);
        progress_report(progress, "reading symbols", total - CLAMP(left, 1, (int)total),
                        total > 2 ? total : 0);
    }
    g_clear_pointer(&collector->harvester, g_thread_join);
}

/* Tracking has to go on until these scans are done. The options mark their end in the queue. */
static void scan_running_images(struct heap_collector *collector, struct progress *progress)
{
    reception_scan_running(collector->reception);
    g_async_queue_push(collector->ended, &collector->options);
    while (!g_async_queue_timeout_pop(collector->done, G_USEC_PER_SEC / 10))
        progress_report(progress, "looking for leaks", 0, 0);
}

static void heap_finish(struct collector *common, struct progress *progress)
{
    struct heap_collector *collector = (struct heap_collector *)common;
    if (collector->options.finds_leaks && collector->harvester)
        scan_running_images(collector, progress);
    stop(collector, progress);
    struct recording *recording = collector->recording;
    if (collector->attachments) {
        attachments_end(collector->attachments, recording);
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "only blocks allocated since the attach are counted; a snapshot shows "
                           "earlier ones as heap-untracked");
    }
    if (collector->remote)
        remote_images_add_notes(collector->remote_images, recording);
    else
        reception_add_notes(collector->reception, recording);
    if (recording->images->len == 0) {
        if (recording->notes->len == 0)
            recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                               "nothing is tracked: the command never loaded the heap library");
        recording_add_unknown_profile(recording, "heap");
        recording_add_unknown_profile(recording, "mmap");
    }
    binaries_add_notes(collector->namer.binaries, recording);
}

static void heap_collector_free(struct heap_collector *collector)
{
    stop(collector, NULL);
    g_clear_pointer(&collector->reception, reception_free);
    g_clear_pointer(&collector->remote, remote_reception_free);
    g_clear_pointer(&collector->remote_images, remote_images_free);
    g_clear_pointer(&collector->attachments, attachments_free);
    namer_clear(&collector->namer);
    g_async_queue_unref(collector->ended);
    g_async_queue_unref(collector->done);
    g_free(collector->common.environment);
    g_free(collector);
}

static void heap_free(struct collector *common)
{
    heap_collector_free((struct heap_collector *)common);
}

const struct collector_type heap_collector = {
    .name = "heap",
    .works_remotely = true,
    .prepare = heap_prepare,
    .start = heap_start,
    .is_over = heap_is_over,
    .finish = heap_finish,
    .free = heap_free,
};
