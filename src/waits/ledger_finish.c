/* Writes the ledger into the recording: a tree and profiles for each image, and the threads. */
#include "base/hash.h"
#include "waits/ledger_paths.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static struct ledger_thread *thread_at(const struct wait_ledger *ledger, size_t index)
{
    return &g_array_index(ledger->threads, struct ledger_thread, index);
}

static struct ledger_row *open_wait_row(struct wait_ledger *ledger,
                                        const struct wait_thread *thread)
{
    return ledger_row(ledger, (struct row_key){STATE_PARTIAL, thread->site, 0});
}

/* An open wait needs its path, and what was not measured needs a row in every image to say so. */
static void add_implied_rows(struct wait_ledger *ledger)
{
    for (size_t i = 0; i < ledger->threads->len; i++)
        if (thread_at(ledger, i)->thread.waited)
            open_wait_row(ledger, &thread_at(ledger, i)->thread);
    for (uint32_t profile = 0; profile < LEDGER_PROFILE_COUNT; profile++) {
        if (!ledger->unknown[profile].delay && !ledger->unknown[profile].count)
            continue;
        for (uint32_t image = 0; image < ledger->recording->images->len; image++)
            ledger_row(ledger, (struct row_key){profile, {image, 0, CALL_NONE, 0}, 0});
    }
}

static int by_path(const void *a, const void *b)
{
    const struct row_key *first = *(void *const *)a, *second = *(void *const *)b;
    return COMPARE(first->site.image, second->site.image)
               ?: COMPARE(first->profile, second->profile)
                      ?: COMPARE(first->site.stack, second->site.stack)
                             ?: memcmp(first, second, sizeof *first);
}

/* Takes the rows of the first one's image and profile, and returns how many they are. */
static size_t add_profile(struct wait_ledger *ledger, struct ledger_paths *paths,
                          struct ledger_row **rows)
{
    struct row_key first = rows[0]->key;
    struct column_writer nodes = {0}, delays = {0}, counts = {0};
    size_t taken = 0;
    for (int64_t previous = 0; rows[taken] && rows[taken]->key.profile == first.profile &&
                               rows[taken]->key.site.image == first.site.image;
         previous = rows[taken++]->node) {
        struct ledger_row *row = rows[taken];
        row->node = ledger_paths_add(paths, &row->key);
        column_writer_add(&nodes, row->node - previous);
        column_writer_add(&delays, ledger->unknown[first.profile].delay ? METRIC_UNKNOWN
                                                                        : row->amount.delay);
        column_writer_add(&counts, ledger->unknown[first.profile].count ? METRIC_UNKNOWN
                                                                        : row->amount.count);
    }
    const struct profile_type *type = profile_type_find(ledger_profile_names[first.profile]);
    struct profile profile =
        profile_make(type->name, first.site.image, 0, ledger->recording->trees->len);
    profile.nodes = column_writer_finish(&nodes);
    profile_add_metric(&profile, metric_of(type, "delay"), column_writer_finish(&delays));
    profile_add_metric(&profile, metric_of(type, "count"), column_writer_finish(&counts));
    recording_add_profile(ledger->recording, profile);
    return taken;
}

/* Sets the tree of each image that has rows. */
static void add_profiles(struct wait_ledger *ledger, struct ledger_paths *paths, uint32_t *trees)
{
    guint count;
    g_autofree struct ledger_row **rows =
        (void *)g_hash_table_get_keys_as_array(ledger->rows, &count);
    qsort((void *)rows, count, sizeof(void *), by_path);
    for (size_t i = 0; i < count;) {
        uint32_t image = rows[i]->key.site.image;
        while (i < count && rows[i]->key.site.image == image)
            i += add_profile(ledger, paths, rows + i);
        trees[image] = recording_add_tree(ledger->recording, ledger_paths_take_tree(paths));
    }
}

static int find_holder(GHashTable *tids, const struct wait_thread *waiter)
{
    int tid =
        GPOINTER_TO_INT(g_hash_table_lookup(tids, hash_key_of_pair(waiter->image, waiter->owner)));
    /* A thread that was merged, or gone before we came, has no row. In our own namespace its id
       needs no translation. */
    return !tid && waiter->tid == waiter->own_tid ? waiter->owner : tid;
}

static void add_threads(struct wait_ledger *ledger, struct ledger_paths *paths,
                        const uint32_t *trees)
{
    static const enum activity activities[STATE_COUNT] = {
        [STATE_RUNNING] = ACTIVITY_RUNNING, [STATE_IO] = ACTIVITY_IO,
        [STATE_BLOCK] = ACTIVITY_BLOCK,     [STATE_SLEEP] = ACTIVITY_SLEEP,
        [STATE_SCHED] = ACTIVITY_SCHED,     [STATE_PARTIAL] = ACTIVITY_PARTIAL};
    g_autoptr(GHashTable) tids = g_hash_table_new(hash_wide_number, NULL);
    for (size_t i = 0; i < ledger->threads->len; i++) {
        const struct wait_thread *thread = &thread_at(ledger, i)->thread;
        g_hash_table_insert(tids, hash_key_of_pair(thread->image, thread->own_tid),
                            GINT_TO_POINTER(thread->tid));
    }
    for (size_t i = 0; i < ledger->threads->len; i++) {
        const struct wait_thread *thread = &thread_at(ledger, i)->thread;
        struct thread_life life = {.image = thread->image,
                                   .tid = thread->tid,
                                   .count = thread_at(ledger, i)->count,
                                   .name = g_strdup(thread->name),
                                   .waited = thread->waited};
        for (size_t state = 0; state < STATE_COUNT; state++)
            life.times[activities[state]] = thread->times[state];
        if (thread->waited) {
            life.tree = trees[thread->site.image];
            life.node = open_wait_row(ledger, thread)->node;
            if (thread->owner && ledger_paths_is_mutex(paths, thread->site))
                life.holder_tid = find_holder(tids, thread);
        }
        g_array_append_val(ledger->recording->thread_lives, life);
    }
}

void wait_ledger_finish(struct wait_ledger *ledger, struct progress *progress)
{
    struct recording *recording = ledger->recording;
    progress_report(progress, "naming stacks", 0, 0);
    if (!recording->snapshots->len)
        recording_add_snapshot(recording, (struct snapshot){.time = recording->duration});
    add_implied_rows(ledger);
    OWNED(ledger_paths) paths = ledger_paths_new(ledger);
    g_autofree uint32_t *trees = g_new0(uint32_t, recording->images->len);
    add_profiles(ledger, paths, trees);
    /* The row of a thread without an open wait names the first tree. */
    if (!recording->trees->len)
        recording_add_tree(recording, (struct tree){0});
    add_threads(ledger, paths, trees);
    if (ledger->file_count > LEDGER_MOST_FILES)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "only the first %d files and sockets that were waited for are named",
                           LEDGER_MOST_FILES);
}
