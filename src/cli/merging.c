#include "cli/merging.h"

#include "base/error.h"
#include "jobs/open.h"
#include "recording/file.h"
#include "view/machines.h"
#include "view/merger.h"

#define MOST_KEPT_WHOLE 16
#define RECORDINGS_A_SAVE 32

struct merging {
    const struct showing *showing;
    size_t count;
    unsigned used_options; /* from importing_find_used */
    GPtrArray *whole;
    struct merger *sums; /* NULL while the recordings are few */
    /* For -o. */
    struct recording_writer *writer;
    struct query saved_query;
    struct merger *saved; /* NULL while there is one recording, which is saved as it is */
};

static void merging_clear(struct merging *merging)
{
    g_clear_pointer(&merging->whole, g_ptr_array_unref);
    g_clear_pointer(&merging->sums, merger_free);
    g_clear_pointer(&merging->saved, merger_free);
    g_clear_pointer(&merging->writer, recording_writer_free);
}

/* Whether the view needs no more than a merge has. */
static bool can_show_sums(const struct showing *showing)
{
    const struct query *query = &showing->query;
    return !query->shown.at_time && !query->shown.snapshot &&
           (showing->base || !query->base.snapshot) && !showing->wants_lives &&
           !showing->wants_undeclared && !(showing->format && showing->format->dumps_heap);
}

static gboolean save_one(struct merging *merging, struct recording *recording, GError **error)
{
    if (!merger_takes(recording))
        return fail(error, ERROR_USAGE,
                    "-o %s cannot hold a merge with %s, which is a recording of files",
                    merging->showing->recording_path, source_of(recording));
    return merger_add(merging->saved, recording, error) &&
           (merging->count % RECORDINGS_A_SAVE ||
            recording_writer_shed(merging->writer, merger_peek(merging->saved), error));
}

static gboolean save_latest(struct merging *merging, GError **error)
{
    GPtrArray *whole = merging->whole;
    if (merging->saved)
        return save_one(merging, whole->pdata[whole->len - 1], error);
    if (!merging->writer || (merging->count == 1 && !merging->saved_query.machine))
        return TRUE;
    merging->saved = merger_new(&merging->saved_query, MERGER_PROCESSES);
    for (size_t i = 0; i < whole->len; i++)
        if (!save_one(merging, whole->pdata[i], error))
            return FALSE;
    return TRUE;
}

static gboolean take(void *context, struct recording *recording, GError **error)
{
    struct merging *merging = context;
    GPtrArray *whole = merging->whole;
    g_ptr_array_add(whole, recording);
    merging->count++;
    merging->used_options |= importing_find_used(recording);
    if (!importing_check(&merging->showing->importing, recording, error) ||
        !save_latest(merging, error))
        return FALSE;
    if (merging->count <= MOST_KEPT_WHOLE || !merger_takes(recording) ||
        !can_show_sums(merging->showing))
        return TRUE;
    guint next = merging->sums ? whole->len - 1 : 0;
    merging->sums = merging->sums ?: merger_new(&merging->showing->query, MERGER_SUMS);
    while (next < whole->len) {
        if (!merger_takes(whole->pdata[next]))
            next++;
        else if (merger_add(merging->sums, whole->pdata[next], error))
            g_ptr_array_remove_index(whole, next);
        else
            return FALSE;
    }
    return TRUE;
}

static gboolean finish_saving(struct merging *merging, GError **error)
{
    OWNED(recording) merge = merging->saved ? merger_finish(merging->saved) : NULL;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, merge ?: merging->whole->pdata[0]);
    return (!merging->saved_query.machine ||
            machines_check_name(&merging->saved_query, alone, error)) &&
           recording_writer_finish(merging->writer, alone->pdata[0], error);
}

GPtrArray *merging_open(const struct showing *showing, char *const *paths, GError **error)
{
    const char *path = showing->recording_path;
    CLEARED(merging)
    merging = {
        .showing = showing,
        .whole = g_ptr_array_new_with_free_func((GDestroyNotify)recording_free),
        .writer = path ? recording_writer_open(path, error) : NULL,
        .saved_query = {.shown.snapshot = showing->query.shown.snapshot,
                        .machine = showing->query.machine},
    };
    for (size_t i = 0; showing->base && i < showing->base->len; i++)
        merging.used_options |= importing_find_used(showing->base->pdata[i]);
    if ((path && !merging.writer) ||
        !open_each(paths, &showing->importing, showing->query.progress, take, &merging, error) ||
        !importing_check_used(&showing->importing, merging.used_options, error) ||
        (path && !finish_saving(&merging, error)))
        return NULL;
    if (merging.sums)
        g_ptr_array_insert(merging.whole, 0, merger_finish(merging.sums));
    if (merging.whole->len == 1 && (path || (merging.sums && !paths[1]))) {
        struct recording *recording = merging.whole->pdata[0];
        g_free(recording->source);
        recording->source = g_strdup(path ?: paths[0]);
    }
    return g_steal_pointer(&merging.whole);
}
