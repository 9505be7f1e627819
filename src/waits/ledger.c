#include "waits/ledger_state.h"

#include "base/clock.h"
#include "base/hash.h"

/* Past these, the recording would grow with the length of the run. */
#define MOST_THREADS 10000
#define MOST_MERGED_THREADS 10000

const char *const ledger_profile_names[LEDGER_PROFILE_COUNT] = {
    [LEDGER_CPU] = "cpu",         [STATE_IO] = "io",        [STATE_BLOCK] = "block",
    [STATE_SLEEP] = "sleep",      [STATE_SCHED] = "sched",  [STATE_PARTIAL] = "partial",
    [LEDGER_SYSCALL] = "syscall", [LEDGER_WAKER] = "waker", [LEDGER_HANDOVER] = "handover",
};

struct numbering numbering_make(void)
{
    return (struct numbering){g_hash_table_new(hash_wide_number, NULL),
                              g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint64_t)), 1)};
}

void numbering_clear(struct numbering *numbering)
{
    g_hash_table_unref(numbering->numbers);
    g_array_unref(numbering->keys);
}

uint32_t numbering_add(struct numbering *numbering, uint64_t key)
{
    uint32_t number =
        GPOINTER_TO_UINT(g_hash_table_lookup(numbering->numbers, GSIZE_TO_POINTER(key)));
    if (!number) {
        number = g_array_append_val(numbering->keys, key)->len - 1;
        g_hash_table_insert(numbering->numbers, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(number));
    }
    return number;
}

static guint hash_row(const void *row)
{
    uint32_t words[sizeof(struct row_key) / sizeof(uint32_t)];
    memcpy(words, row, sizeof words);
    guint hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        hash = hash_wide_number(hash_key_of_pair(hash, words[i]));
    return hash;
}

static gboolean rows_match(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct row_key)) == 0;
}

struct wait_ledger *wait_ledger_new(struct recording *recording, struct code *code)
{
    struct wait_ledger *ledger = g_new(struct wait_ledger, 1);
    *ledger = (struct wait_ledger){
        .recording = recording,
        .code = code,
        .locations = numbering_make(),
        .variables = numbering_make(),
        .stacks = numbering_make(),
        .objects = numbering_make(),
        .rows = g_hash_table_new_full(hash_row, rows_match, g_free, NULL),
        .threads = g_array_new(FALSE, FALSE, sizeof(struct ledger_thread)),
        .merged_threads = g_hash_table_new(hash_wide_number, NULL),
    };
    frames_init(&ledger->texts);
    return ledger;
}

void wait_ledger_free(struct wait_ledger *ledger)
{
    frames_clear(&ledger->texts);
    numbering_clear(&ledger->locations);
    numbering_clear(&ledger->variables);
    numbering_clear(&ledger->stacks);
    numbering_clear(&ledger->objects);
    g_hash_table_unref(ledger->rows);
    g_array_unref(ledger->threads);
    g_hash_table_unref(ledger->merged_threads);
    g_free(ledger);
}

uint32_t wait_ledger_label(struct wait_ledger *ledger, const char *label)
{
    return numbering_add_pair(&ledger->stacks, 0,
                              STEP_LABEL | frames_intern(&ledger->texts, label));
}

uint32_t wait_ledger_stack(struct wait_ledger *ledger, const struct code_stack *stack)
{
    uint32_t number =
        stack->is_whole && stack->depth ? 0 : wait_ledger_label(ledger, "[stack cut]");
    uint64_t previous = 0;
    for (size_t i = stack->depth; i-- > 0;) {
        uint64_t location = stack->locations[i];
        if (!location_is_named(location))
            location = MIN(location, LOCATION_GENERATED);
        if (location != LOCATION_GENERATED || previous != LOCATION_GENERATED)
            number = numbering_add_pair(&ledger->stacks, number,
                                        numbering_add(&ledger->locations, location));
        previous = location;
    }
    return number;
}

uint32_t wait_ledger_file(struct wait_ledger *ledger, const char *type, const char *name)
{
    g_autofree char *label =
        name ? g_strdup_printf("[%s %s]", type, name) : g_strdup_printf("[%s]", type);
    uint32_t text = frames_find(&ledger->texts, label);
    if (!text && name && ledger->file_count++ >= LEDGER_MOST_FILES)
        return wait_ledger_file(ledger, type, NULL);
    return numbering_add_pair(&ledger->objects, LEDGER_FILE,
                              text ?: frames_intern(&ledger->texts, label));
}

uint32_t wait_ledger_futex(struct wait_ledger *ledger, enum wait_subject subject, uint64_t variable)
{
    return numbering_add_pair(&ledger->objects, subject,
                              variable ? numbering_add(&ledger->variables, variable) : 0);
}

struct ledger_row *ledger_row(struct wait_ledger *ledger, struct row_key key)
{
    struct ledger_row *row = g_hash_table_lookup(ledger->rows, &key);
    if (!row) {
        row = g_new(struct ledger_row, 1);
        *row = (struct ledger_row){.key = key};
        g_hash_table_add(ledger->rows, row);
    }
    return row;
}

static void add(struct wait_ledger *ledger, struct row_key key, struct wait_amount amount)
{
    if (!amount.delay && !amount.count)
        return;
    struct wait_amount *sum = &ledger_row(ledger, key)->amount;
    *sum = (struct wait_amount){metric_add(sum->delay, amount.delay),
                                metric_add(sum->count, amount.count)};
}

void wait_ledger_add_wait(struct wait_ledger *ledger, enum thread_state state,
                          struct wait_site site, struct wait_amount amount)
{
    add(ledger, (struct row_key){state, site, 0}, amount);
    if (site.call < CALL_COUNT)
        wait_ledger_add_calls(ledger, site, (struct wait_amount){amount.delay, 0});
}

void wait_ledger_add_waker(struct wait_ledger *ledger, struct wait_site site, uint32_t waker_image,
                           uint32_t waker_stack, struct wait_amount amount)
{
    add(ledger, (struct row_key){LEDGER_WAKER, {waker_image, waker_stack, CALL_NONE, 0}, 0},
        amount);
    add(ledger, (struct row_key){LEDGER_HANDOVER, site, waker_stack}, amount);
}

void wait_ledger_add_calls(struct wait_ledger *ledger, struct wait_site site,
                           struct wait_amount amount)
{
    add(ledger, (struct row_key){LEDGER_SYSCALL, site, 0}, amount);
}

void wait_ledger_add_running(struct wait_ledger *ledger, struct wait_site site,
                             struct wait_amount amount)
{
    add(ledger, (struct row_key){LEDGER_CPU, site, 0}, amount);
}

static const char *keep_name(struct wait_ledger *ledger, const char *name)
{
    return frames_string(&ledger->texts, frames_intern(&ledger->texts, name));
}

static struct ledger_thread *merged_thread(struct wait_ledger *ledger, uint32_t image,
                                           const char *name)
{
    GHashTable *merged = ledger->merged_threads;
    if (g_hash_table_size(merged) >= MOST_MERGED_THREADS &&
        !g_hash_table_contains(merged, hash_key_of_pair(image, frames_find(&ledger->texts, name))))
        name = "[other threads]";
    void *key = hash_key_of_pair(image, frames_intern(&ledger->texts, name));
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(merged, key));
    if (!number) {
        struct ledger_thread added = {{.image = image, .name = keep_name(ledger, name)}, 0};
        number = g_array_append_val(ledger->threads, added)->len;
        g_hash_table_insert(merged, key, GSIZE_TO_POINTER(number));
    }
    return &g_array_index(ledger->threads, struct ledger_thread, number - 1);
}

/* Threads come as they end, so the long-lived ones find the room taken by the short-lived. */
static bool deserves_row(const struct wait_ledger *ledger, const struct wait_thread *thread)
{
    int64_t life = 0;
    for (size_t i = 0; i < STATE_COUNT; i++)
        life += thread->times[i];
    return thread->waited || ledger->threads->len < (life < SECOND ? 1 : 2) * MOST_THREADS;
}

void wait_ledger_add_thread(struct wait_ledger *ledger, const struct wait_thread *thread)
{
    if (deserves_row(ledger, thread)) {
        struct ledger_thread added = {*thread, 1};
        added.thread.name = keep_name(ledger, thread->name);
        g_array_append_val(ledger->threads, added);
        return;
    }
    struct ledger_thread *sum = merged_thread(ledger, thread->image, thread->name);
    sum->count++;
    for (size_t i = 0; i < STATE_COUNT; i++)
        sum->thread.times[i] += thread->times[i];
}

void wait_ledger_set_unknown(struct wait_ledger *ledger, const char *profile, const char *metric)
{
    for (size_t i = 0; i < LEDGER_PROFILE_COUNT; i++) {
        if (!g_str_equal(ledger_profile_names[i], profile))
            continue;
        ledger->unknown[i].delay |= !metric || g_str_equal(metric, "delay");
        ledger->unknown[i].count |= !metric || g_str_equal(metric, "count");
    }
}
