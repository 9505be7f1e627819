#include "snapshot/series.h"

#include "base/error.h"
#include "base/hash.h"
#include "machine/process.h"
#include "machine/process_choice.h"
#include "pages/workers.h"
#include "snapshot/subject.h"

static void subject_free(void *item)
{
    struct subject *subject = item;
    g_clear_pointer(&subject->tap, heap_tap_free);
    process_close(subject->identity_fd);
    g_free(subject);
}

struct series *series_new(struct machine *machine, struct recording *recording,
                          struct series_options options)
{
    struct series *series = g_new(struct series, 1);
    *series = (struct series){
        .machine = machine,
        .recording = recording,
        .options = options,
        .subjects = g_ptr_array_new_with_free_func(subject_free),
        .namer = namer_make(&recording->frames),
        .layouts = file_layouts_new_to_depth(LAYOUT_SYMBOLS, machine_facts(machine)->page_size),
        .ledger_frames = g_hash_table_new(hash_wide_number, NULL),
    };
    return series;
}

void series_free(struct series *series)
{
    g_ptr_array_unref(series->subjects);
    namer_clear(&series->namer);
    file_layouts_free(series->layouts);
    g_hash_table_unref(series->ledger_frames);
    g_clear_pointer(&series->workers, g_array_unref);
    g_free(series);
}

bool series_follows(const struct series *series, int pid)
{
    for (size_t i = 0; i < series->subjects->len; i++)
        if (((const struct subject *)series->subjects->pdata[i])->pid == pid)
            return true;
    return false;
}

gboolean series_add_process(struct series *series, int pid, GError **error)
{
    if (series_follows(series, pid))
        return TRUE;
    OWNED(machine)
    read =
        machine_read_one_ahead(series->machine, pid, (const char *[]){READ_TO_OPEN_MEMORY, NULL});
    PROCESS_FD process_fd = process_open_memory(read, pid, error);
    if (process_fd < 0)
        return FALSE;
    struct subject *subject = g_new(struct subject, 1);
    *subject = (struct subject){
        .pid = pid, .identity_fd = machine_open_process(series->machine, pid), .image = NO_IMAGE};
    g_ptr_array_add(series->subjects, subject);
    return TRUE;
}

static void find_workers(struct series *series)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    for (size_t i = 0; i < series->subjects->len; i++)
        g_array_append_val(pids, ((const struct subject *)series->subjects->pdata[i])->pid);
    g_clear_pointer(&series->workers, g_array_unref);
    series->workers = workers_find(series->machine, pids);
}

static void note_departure(const struct series *series, const struct subject *subject,
                           const GError *cause)
{
    struct process_stat stat;
    bool exited = !process_read_stat(subject->identity_fd, &stat) || process_has_exited(&stat);
    uint32_t next = series->recording->snapshots->len + 1;
    if (!exited)
        recording_add_note(series->recording, NOTE_INCOMPLETE, subject->image,
                           "left out from snapshot %u on: %s", next, cause->message);
    else if (subject->image != NO_IMAGE)
        recording_add_note(series->recording, NOTE_HINT, subject->image,
                           "it exited before snapshot %u", next);
}

static gboolean take_all(struct series *series, int64_t time, GError **error)
{
    g_autoptr(GError) last_failure = NULL;
    find_workers(series);
    for (size_t i = 0; i < series->subjects->len;) {
        struct subject *subject = series->subjects->pdata[i];
        g_autoptr(GError) failure = NULL;
        /* A process that is in the middle of an exec can be read a moment later. */
        if (subject_take(series, subject, time, false, NULL) ||
            (g_usleep(EXEC_MICROSECONDS), subject_take(series, subject, time, true, &failure))) {
            i++;
            continue;
        }
        if (!machine_check(series->machine, NULL))
            break;
        note_departure(series, subject, failure);
        g_ptr_array_remove_index(series->subjects, i);
        g_clear_error(&last_failure);
        last_failure = g_steal_pointer(&failure);
    }
    return series->subjects->len ||
           fail(error, ERROR_FAILED, "%s", last_failure ? last_failure->message : "no process");
}

gboolean series_take(struct series *series, int64_t time, GError **error)
{
    struct recording *recording = series->recording;
    GArray *const lists[] = {recording->images,         recording->trees,
                             recording->profiles,       recording->notes,
                             recording->mapping_tables, recording->block_tables,
                             recording->module_places};
    guint before[G_N_ELEMENTS(lists)];
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        before[i] = lists[i]->len;
    gboolean taken = take_all(series, time, error);
    /* A link that dropped on the way may have cost this snapshot any of its parts. */
    if (!machine_check(series->machine, error)) {
        for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
            g_array_set_size(lists[i], before[i]);
        return FALSE;
    }
    if (!taken)
        return FALSE;
    recording_add_snapshot(recording, (struct snapshot){.time = time});
    binaries_add_notes(series->namer.binaries, recording);
    return TRUE;
}

void series_finish(struct series *series)
{
    for (size_t i = 0; series->workers && i < series->workers->len; i++)
        workers_add_note(&g_array_index(series->workers, struct workers, i), series->recording);
}
