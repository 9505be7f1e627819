#include "heap/collector.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/library.h"
#include "heap/advice.h"
#include "heap/attach/attach.h"
#include "heap/attach/library_image.h"
#include "heap/harvest.h"
#include "heap/leaks/scan.h"
#include "heap/reception.h"
#include "heap/stacks.h"
#include "probe/preload.h"
#include "probe/program.h"

/* Names are looked up while the program runs, so that little is left when it ends. */
#define FIRST_NAMING_INTERVAL (5 * MILLISECOND)
#define LAST_NAMING_INTERVAL (200 * MILLISECOND)
#define SAVING_INTERVAL (SECOND / 2)

struct heap_collector {
    struct collector common;
    struct heap_options options;
    struct recording *recording;
    struct namer namer;
    struct reception *reception;
    struct attachments *attachments; /* NULL for a command */
    GAsyncQueue *ended;              /* of struct heap_image; the collector itself comes last */
    GAsyncQueue *done;               /* the collector, from the harvester */
    GThread *harvester;
    struct collector_run run;
};

static void prepare_environment(struct heap_collector *collector, const char *library,
                                const char *command)
{
    char buffer[PATH_MAX];
    const char *path = program_search(command, buffer, sizeof buffer);
    enum heap_obstacle obstacle = path ? program_obstacle(AT_FDCWD, path, environ) : OBSTACLE_NONE;
    if (obstacle) {
        g_autofree char *text = advice_for_obstacle(obstacle, path);
        recording_add_note(collector->recording, NOTE_INCOMPLETE, NO_IMAGE, "%s", text);
    }
    struct preload preload = {library, HEAP_VARIABLE, reception_address(collector->reception)};
    collector->common.environment =
        preload_apply(&preload, environ, !obstacle_bars_library(obstacle),
                      g_new(char *, preload_room(&preload, environ)));
}

static void heap_collector_free(struct heap_collector *collector);
DEFINE_OWNED(heap_collector)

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
    const struct library_image *image = library_image();
    g_autofree char *library =
        library_install(HEAP_LIBRARY_PREFIX, image->bytes, image->size, error);
    if (!library)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(library);
    collector->reception =
        reception_new(folder, collector->namer.binaries, collector->ended, error);
    if (!collector->reception)
        return NULL;
    reception_ask_for_samples(collector->reception, collector->options.sample_bytes);
    if (collector->options.finds_leaks)
        reception_find_leaks(collector->reception);
    if (setup->command)
        prepare_environment(collector, library, setup->command[0]);
    else
        collector->attachments = attachments_new(collector->reception);
    /* Its moment is each image's own end. */
    recording_add_snapshot(
        recording, (struct snapshot){.label = g_strdup(setup->command ? "exit" : "detach")});
    return &g_steal_pointer(&collector)->common;
}

static void name_running_images(struct heap_collector *collector)
{
    g_autoptr(GPtrArray) images = reception_running(collector->reception);
    for (size_t i = 0; i < images->len; i++) {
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
           reception_start(collector->reception, run->origin, error) &&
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
    reception_stop(collector->reception);
    if (!collector->harvester)
        return;
    size_t total = g_async_queue_length(collector->ended) + 1;
    g_async_queue_push(collector->ended, collector);
    while (!g_async_queue_timeout_pop(collector->done, G_USEC_PER_SEC / 10))
        progress_report(progress, "reading symbols",
                        total - CLAMP(g_async_queue_length(collector->ended), 1, (int)total),
                        total > 2 ? total : 0);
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
    if (collector->reception) {
        stop(collector, NULL);
        reception_free(collector->reception);
    }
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
    .prepare = heap_prepare,
    .start = heap_start,
    .is_over = heap_is_over,
    .finish = heap_finish,
    .free = heap_free,
};
