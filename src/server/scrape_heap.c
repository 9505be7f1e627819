#include "server/scrape_heap.h"

#include <errno.h>

#include "base/error.h"
#include "heap/tap.h"
#include "machine/process_choice.h"
#include "machine/smaps.h"
#include "view/format.h"
#include "view/query.h"

static gboolean add_heap(struct recording *recording, struct namer *namer, int pid, int process_fd,
                         GError **error)
{
    g_autoptr(GArray) mappings = smaps_read(process_fd, false, NULL);
    const struct mapping *state = mappings ? heap_tap_find(mappings) : NULL;
    if (!state)
        return fail(error, ERROR_ABSENT,
                    "process %d is not tracked: start it with 'proclens heap -- CMD'", pid);
    const char *why;
    OWNED(heap_tap) tap = heap_tap_open(pid, process_fd, state, namer, &why);
    if (!tap) {
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE, "process %d is left out: %s", pid,
                           why);
        return fail(error, ERROR_DENIED, "cannot read the heap of process %d: %s", pid, why);
    }
    heap_tap_hold(tap, false);
    uint32_t image = recording_add_image(recording, process_describe(pid, process_fd));
    heap_tap_add_profiles(tap, NULL, recording, image, 0);
    return TRUE;
}

/* `failure` gets the cause for the last process that was left out. */
static void add_heaps(struct recording *recording, const GArray *pids, GError **failure)
{
    CLEARED(namer) namer = namer_make(&recording->frames);
    for (size_t i = 0; i < pids->len; i++) {
        g_clear_error(failure);
        int pid = g_array_index(pids, int, i),
            fd = process_open_memory(machine_here(), pid, failure);
        if (fd < 0) {
            (*failure)->code = errno == EACCES ? ERROR_DENIED : ERROR_ABSENT;
            continue;
        }
        add_heap(recording, &namer, pid, fd, failure);
        process_close(fd);
    }
}

gboolean scrape_heap(const char *process, const char *sample_type, struct output *output,
                     GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new(), recordings = g_ptr_array_new();
    if (process)
        g_ptr_array_add(words, (char *)process);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GArray) pids = processes_choose(machine_here(), words, false, true, &failure);
    if (!pids)
        return fail(error, ERROR_ABSENT, "%s", failure->message);
    OWNED(recording) recording = recording_new("heap");
    recording_add_snapshot(recording, (struct snapshot){0});
    add_heaps(recording, pids, &failure);
    if (process && !recording->images->len) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    g_ptr_array_add(recordings, recording);
    struct query query = {.shown.recordings = recordings,
                          .profile = "heap",
                          .metric = "live",
                          .detail = VIEW_BY_ADDRESS,
                          .all_metrics = true,
                          .lean_metrics = true};
    OWNED(view) view = query_run(&query, error);
    if (view)
        pprof_write_as_go_heap(view, sample_type, output);
    return view != NULL;
}
