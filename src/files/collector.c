#include "files/collector.h"

#include <linux/filter.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/library.h"
#include "files/keeper.h"
#include "files/lanes.h"
#include "files/tracer_calls.h"
#include "probe/file_calls.h"
#include "probe/library_place.h"
#include "probe/preload.h"

ASSET(files_library, "files.so");

#define SHORTEST_REST (2 * MILLISECOND)
#define LONGEST_REST (200 * MILLISECOND)

struct files_collector {
    struct collector common;
    struct recording *recording;
    struct lane_reader reader;
    GArray *program;
    struct sock_fprog filter;
    int link_fd;
    GThread *thread;
    gint stopping;
};

static void stop(struct files_collector *collector)
{
    if (!collector->thread)
        return;
    g_atomic_int_set(&collector->stopping, TRUE);
    lanes_ring(collector->reader.lanes);
    g_clear_pointer(&collector->thread, g_thread_join);
}

static void files_free(struct collector *common)
{
    struct files_collector *collector = (struct files_collector *)common;
    stop(collector);
    if (collector->reader.lanes != MAP_FAILED)
        munmap(collector->reader.lanes, sizeof *collector->reader.lanes);
    classifier_free(collector->reader.classifier);
    g_string_free(collector->reader.arguments, TRUE);
    g_array_unref(collector->program);
    close(collector->link_fd);
    g_free(common->environment);
    g_free(collector);
}

static gboolean start_keeper(struct files_collector *collector, int lanes_fd, GError **error)
{
    struct file_lanes *lanes = collector->reader.lanes =
        lanes_fd < 0 ? MAP_FAILED
                     : mmap(NULL, sizeof *lanes, PROT_READ | PROT_WRITE, MAP_SHARED, lanes_fd, 0);
    if (lanes == MAP_FAILED)
        return fail_errno(error, "cannot make a memory file of 5 MiB (see ulimit -f and -v)");
    lanes->magic = FILES_MAGIC;
    g_autofree char *name =
        library_name("libproclens-files-", files_library, ASSET_SIZE(files_library));
    struct complaint complaint;
    g_autofree char *library =
        library_place(name, files_library, ASSET_SIZE(files_library), &complaint);
    if (!library)
        return fail(error, ERROR_FAILED, "%s", complaint.text);
    int pid =
        keeper_start((struct keeper_order){lanes, lanes_fd, library}, &collector->link_fd, error);
    if (pid < 0)
        return FALSE;
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, lanes_fd);
    struct preload preload = {library, FILES_VARIABLE, path};
    collector->common.helper_pid = pid;
    collector->common.environment =
        preload_apply(&preload, environ, true, g_new(char *, preload_room(&preload, environ)));
    return TRUE;
}

static struct collector *files_prepare(struct recording *recording,
                                       const struct collector_setup *setup, GError **error)
{
    (void)setup;
    struct files_collector *collector = g_new(struct files_collector, 1);
    *collector = (struct files_collector){
        .common.filter = &collector->filter,
        .recording = recording,
        .reader = {.classifier = classifier_new(recording, FILE_SYSTEM_LIVE),
                   .arguments = g_string_new(NULL)},
        .program = traced_calls_filter(),
        .link_fd = -1,
    };
    collector->filter =
        (struct sock_fprog){collector->program->len, (void *)collector->program->data};
    int lanes_fd = sealed_file_new("proclens-files", sizeof(struct file_lanes));
    gboolean started = start_keeper(collector, lanes_fd, error);
    close(lanes_fd);
    if (started)
        return &collector->common;
    files_free(&collector->common);
    return NULL;
}

static void *run_reader(void *context)
{
    struct files_collector *collector = context;
    struct file_lanes *lanes = collector->reader.lanes;
    for (int64_t rest = SHORTEST_REST;;) {
        uint32_t rung = __atomic_load_n(&lanes->doorbell, __ATOMIC_SEQ_CST);
        bool last = g_atomic_int_get(&collector->stopping);
        if (last)
            __atomic_store_n(&lanes->state, LANES_CLOSED, __ATOMIC_SEQ_CST);
        rest = lanes_empty(&collector->reader) ? SHORTEST_REST : MIN(2 * rest, LONGEST_REST);
        if (__atomic_exchange_n(&lanes->answered, rung, __ATOMIC_SEQ_CST) != rung)
            syscall(SYS_futex, &lanes->answered, FUTEX_WAKE, 1, NULL);
        if (last)
            return NULL;
        syscall(SYS_futex, &lanes->doorbell, FUTEX_WAIT, rung, &(struct timespec){0, rest});
    }
}

static gboolean files_start(struct collector *common, const struct collector_run *run,
                            GError **error)
{
    struct files_collector *collector = (struct files_collector *)common;
    collector->reader.origin = run->origin;
    return keeper_attach(collector->link_fd, g_array_index(run->pids, int, 0), error) &&
           (collector->thread = g_thread_try_new("classifier", run_reader, collector, error));
}

static void files_finish(struct collector *common, struct progress *progress)
{
    struct files_collector *collector = (struct files_collector *)common;
    const struct file_lanes *lanes = collector->reader.lanes;
    int64_t end = clock_now() - collector->reader.origin;
    progress_report(progress, "classifying files", 0, 0);
    stop(collector);
    if (lanes->lost)
        classifier_doubt(collector->reader.classifier, 0,
                         "proclens was stopped for a while, and calls were lost");
    if (!lanes->keeper_done && kill(common->helper_pid, 0) != 0)
        classifier_doubt(collector->reader.classifier, 0,
                         "proclens-keeper was killed, so the command's calls failed from then on");
    classifier_finish(collector->reader.classifier, end);
}

const struct collector_type files_collector = {
    .name = "files",
    .prepare = files_prepare,
    .start = files_start,
    .finish = files_finish,
    .free = files_free,
};
