#include "snapshot/subject.h"

#include "base/error.h"
#include "heap/leaks/scan.h"
#include "machine/process.h"
#include "machine/process_choice.h"
#include "machine/smaps.h"
#include "pages/workers.h"
#include "profile/maps_profile.h"
#include "snapshot/copies.h"

static struct image *image_of(const struct series *series, const struct subject *subject)
{
    return &g_array_index(series->recording->images, struct image, subject->image);
}

/* Returns why the process has no call stacks, or NULL if it has. */
static const char *find_tap(struct series *series, struct subject *subject, int process_fd,
                            const GArray *mappings)
{
    const struct mapping *state = heap_tap_find(mappings);
    if (subject->tap && (!state || state->inode != subject->tap->inode))
        g_clear_pointer(&subject->tap, heap_tap_free);
    const char *why = "start it with `proclens heap -- CMD`, or attach with `proclens heap -p "
                      "PID`, and take the snapshot again";
    for (size_t i = 0; i < mappings->len; i++)
        if (heap_owns_mapping(&g_array_index(mappings, struct mapping, i)))
            why = "it has not allocated since it was forked, or its tracking has stopped";
    if (state && !subject->tap)
        subject->tap = heap_tap_open(subject->pid, process_fd, state, &series->namer, &why);
    return subject->tap ? NULL : why;
}

/* An exec shows as another executable, or as another heap state. */
static void follow_exec(struct series *series, struct subject *subject, int process_fd,
                        const GArray *mappings, bool lost_tap, struct image now)
{
    int64_t time = now.started;
    if (subject->image != NO_IMAGE && !lost_tap &&
        g_str_equal(now.executable, image_of(series, subject)->executable)) {
        image_clear(&now);
    } else {
        now.exec_number =
            subject->image == NO_IMAGE ? 0 : image_of(series, subject)->exec_number + 1;
        subject->image = recording_add_image(series->recording, now);
        subject->allocators = allocators_identify(process_fd, mappings);
    }
    image_of(series, subject)->ended = time;
}

static void add_notes(const struct series *series, const struct subject *subject,
                      const struct reading *reading, const char *untracked)
{
    struct recording *recording = series->recording;
    if (untracked && subject->allocators.has_go)
        recording_add_note(recording, NOTE_HINT, subject->image,
                           "for call stacks in Go's heap, use Go's heap profile (runtime/pprof)");
    else if (untracked)
        recording_add_note(recording, NOTE_HINT, subject->image, "the heap has no call stacks: %s",
                           untracked);
    if (reading->tap && !reading->consistent)
        recording_add_note(recording, NOTE_INCOMPLETE, subject->image,
                           "snapshot %u failed its check: the live blocks do not add up to their "
                           "stacks' totals, because %s",
                           recording->snapshots->len + 1,
                           series->options.pause
                               ? "a thread was stopped inside the allocator, proclens was held up, "
                                 "or the program wrote over the tables"
                               : "the heap changed while it was read with -n");
    if (!reading->residency.exact)
        recording_add_note(recording, NOTE_ESTIMATED, subject->image,
                           "pages that were only read may count as resident: without root, telling "
                           "them apart takes Linux 6.7");
    for (size_t i = 0; i < reading->counted->len; i++)
        if (g_array_index(reading->counted, struct mapping, i).hugetlb > 0)
            recording_add_note(
                recording, NOTE_HINT, subject->image,
                "it also has hugetlb pages, which are in no RSS; see `proclens pages "
                "%d --metric hugetlb`",
                subject->pid);
}

static void add_profiles(struct series *series, const struct subject *subject, int process_fd,
                         struct reading *reading)
{
    struct recording *recording = series->recording;
    uint32_t snapshot = recording->snapshots->len,
             page_size = machine_facts(series->machine)->page_size;
    owners_explain(&(struct owners){
        .pid = subject->pid,
        .process_fd = process_fd,
        .image = subject->image,
        .snapshot = snapshot,
        .allocators = subject->allocators,
        .layouts = series->layouts,
        .reading = reading,
        .ledger = ledger_make(recording, series->ledger_frames),
        .has_copies = series->workers->len > 0,
    });
    if (reading->tap && reading->keep_blocks)
        reading_add_blocks(reading, recording, subject->image, snapshot);
    struct mapping_table table = {subject->image, snapshot, page_size,
                                  g_array_ref(reading->counted),
                                  page_runs_pack(reading->residency.resident, page_size)};
    recording_add_maps_profile(recording, &table);
    recording_add_mapping_table(recording, table);
}

/* It comes before the reading: what is lost stays live, so it is among the blocks that are read. */
static gboolean scan_for_leaks(struct series *series, const struct subject *subject,
                               const char *untracked, GError **error)
{
    if (subject->tap)
        leaks_scan(subject->tap->image, &series->namer, series->options.suppressions);
    const char *failure = subject->tap ? subject->tap->image->leaks->failure : untracked;
    if (failure && series->subjects->len == 1 && !series->recording->snapshots->len)
        return fail(error, ERROR_FAILED, "cannot look for leaks in process %d: %s%s", subject->pid,
                    subject->tap ? "" : "it is not tracked; ", failure);
    if (!subject->tap)
        recording_add_note(series->recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "the leaks of process %d are unknown, since it is not tracked",
                           subject->pid);
    return TRUE;
}

/* NULL for a process that has none. */
static struct workers *workers_of(const struct series *series, const struct subject *subject)
{
    for (size_t i = 0; i < series->workers->len; i++)
        if (g_array_index(series->workers, struct workers, i).parent_pid == subject->pid)
            return &g_array_index(series->workers, struct workers, i);
    return NULL;
}

static void count_copies(const struct series *series, const struct subject *subject,
                         struct workers *workers, const struct reading *reading)
{
    if (reading->worker_pages)
        workers->copied = copies_size(reading->copied);
    else
        recording_add_note(series->recording, NOTE_HINT, subject->image,
                           "snapshot %u lacks what its workers copied: the typical one ended",
                           series->recording->snapshots->len + 1);
}

static gboolean take_from(struct series *series, struct subject *subject, int process_fd,
                          int64_t time, bool is_last_try, GError **error)
{
    struct workers *workers = workers_of(series, subject);
    g_autoptr(GArray) worker_pages =
        workers ? copies_read_own_pages(series->machine, workers->typical_pid) : NULL;
    struct reading reading = {.counted = smaps_read(process_fd, true, error),
                              .worker_pages = worker_pages,
                              .keep_blocks = series->options.blocks};
    if (!reading.counted)
        return FALSE;
    file_layouts_prepare(series->layouts, process_fd, reading.counted);
    uint64_t old_state = subject->tap ? subject->tap->inode : 0;
    const char *untracked = find_tap(series, subject, process_fd, reading.counted);
    reading.tap = subject->tap;
    /* Whether the program has an allocator of its own is known only once it has names. */
    if (reading.tap)
        image_names_update(reading.tap->image, &series->namer);
    if (series->options.leaks && !scan_for_leaks(series, subject, untracked, error)) {
        reading_clear(&reading);
        return FALSE;
    }
    struct image now = process_describe(subject->pid, process_fd);
    now.started = time;
    gboolean taken = reading_take(&reading, process_fd, series->options.pause, error);
    if (taken && !is_last_try && !reading.tap &&
        process_may_be_in_exec(process_fd, reading.mappings))
        taken = FALSE;
    if (taken) {
        bool lost_tap = old_state && (!subject->tap || subject->tap->inode != old_state);
        follow_exec(series, subject, process_fd, reading.mappings, lost_tap, now);
        add_profiles(series, subject, process_fd, &reading);
        add_notes(series, subject, &reading, untracked);
        if (workers)
            count_copies(series, subject, workers, &reading);
    } else {
        image_clear(&now);
    }
    reading_clear(&reading);
    return taken;
}

gboolean subject_take(struct series *series, struct subject *subject, int64_t time,
                      bool is_last_try, GError **error)
{
    /* Of a tracked process, the pages are read later, while its heap is held. */
    const char *pages = subject->tap ? "" : residency_reading(series->machine);
    g_autofree char *own_stat = g_strdup_printf(READ_FILE("task/%d/stat"), subject->pid);
    OWNED(machine)
    read = machine_read_one_ahead(series->machine, subject->pid,
                                  (const char *[]){READ_TO_OPEN_MEMORY, READ_TO_DESCRIBE, own_stat,
                                                   READ_SMAPS, READ_LITERAL_NAMES, READ_FILE_HEADS,
                                                   pages, READ_THREAD_MARKS, NULL});
    PROCESS_FD process_fd = process_open_memory(read, subject->pid, error);
    if (process_fd < 0)
        return FALSE;
    struct process_stat stat;
    return process_read_stat(subject->identity_fd, &stat)
               ? take_from(series, subject, process_fd, time, is_last_try, error)
               : fail(error, ERROR_FAILED, "process %d has exited", subject->pid);
}
