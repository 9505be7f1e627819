#include "import/go/tables.h"

#include "import/go/wire.h"

enum {
    USUAL_TICK = 64, /* on every system but Windows */
    FIRST_REASON_ID = 5,
    SPARE_IDS = 4096,
};

struct table_string {
    size_t start;    /* in the text; 0 if the string is absent */
    uint32_t reason; /* 1 + the accounting's number, once it was asked for */
};

/*
 * The runtime numbers these first in every generation, but writes its strings last. So they tell
 * the kinds of wait apart in a generation that is cut short.
 */
static const char *const usual_reasons[] = {
    "unspecified",
    "forever",
    "network",
    "select",
    "sync.(*Cond).Wait",
    "sync",
    "chan send",
    "chan receive",
    "GC mark assist wait for work",
    "GC background sweeper wait",
    "system goroutine wait",
    "preempted",
    "wait for debug call",
    "wait until GC ends",
    "sleep",
};

void tables_init(struct tables *tables, struct generation *generation)
{
    *tables = (struct tables){.generation = generation,
                              .text = g_string_new(NULL),
                              .strings = g_array_new(FALSE, TRUE, sizeof(struct table_string)),
                              .stacks = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
                              .samples = g_array_new(FALSE, FALSE, sizeof(struct cpu_sample)),
                              .frames = g_array_new(FALSE, FALSE, sizeof(struct go_frame)),
                              .of_threads = g_ptr_array_new()};
}

void tables_clear(struct tables *tables)
{
    g_string_free(tables->text, TRUE);
    g_array_unref(tables->strings);
    g_array_unref(tables->stacks);
    g_array_unref(tables->samples);
    g_array_unref(tables->frames);
    g_ptr_array_unref(tables->of_threads);
}

static struct table_string *find_string(const struct tables *tables, uint64_t id)
{
    if (id >= tables->strings->len)
        return NULL;
    struct table_string *string = &g_array_index(tables->strings, struct table_string, id);
    return string->start ? string : NULL;
}

const char *tables_string(struct tables *tables, uint64_t id)
{
    const struct table_string *string = find_string(tables, id);
    if (!string && id)
        generation_lacks(tables->generation);
    return string ? tables->text->str + string->start : "";
}

uint32_t tables_reason(struct tables *tables, uint64_t id)
{
    struct table_string *string = find_string(tables, id);
    if (string && string->reason)
        return string->reason - 1;
    const char *text = tables_string(tables, id);
    if (!string && id - FIRST_REASON_ID < G_N_ELEMENTS(usual_reasons))
        text = usual_reasons[id - FIRST_REASON_ID];
    uint32_t reason = go_reason(tables->generation->accounting, text);
    if (string)
        string->reason = reason + 1;
    return reason;
}

/* Ids count up from 1, and an entry takes three bytes or more, which bounds a table's size. */
static bool make_room(const struct tables *tables, GArray *table, uint64_t id)
{
    if (!id || id > MIN(tables->generation->bytes->len / 3 + SPARE_IDS, INT32_MAX))
        return false;
    if (id >= table->len)
        g_array_set_size(table, (unsigned)id + 1);
    return true;
}

static bool read_string(struct tables *tables, struct cursor *cursor)
{
    uint64_t id = cursor_uleb(cursor), length = cursor_uleb(cursor);
    const uint8_t *bytes = cursor_take(cursor, length);
    if (!bytes || !make_room(tables, tables->strings, id))
        return false;
    g_array_index(tables->strings, struct table_string, id).start = tables->text->len;
    g_string_append_len(tables->text, (const char *)bytes, (gssize)length);
    g_string_append_c(tables->text, '\0');
    return true;
}

static bool read_stack(struct tables *tables, struct cursor *cursor)
{
    uint64_t id = cursor_uleb(cursor), count = cursor_uleb(cursor);
    if (count > cursor_left(cursor))
        return false;
    g_array_set_size(tables->frames, (unsigned)count);
    struct go_frame *frames = (struct go_frame *)tables->frames->data;
    for (size_t i = 0; i < count; i++) {
        frames[i].address = cursor_uleb(cursor);
        frames[i].function = tables_string(tables, cursor_uleb(cursor));
        frames[i].file = tables_string(tables, cursor_uleb(cursor));
        frames[i].line = (uint32_t)cursor_uleb(cursor);
    }
    if (cursor->failed || !make_room(tables, tables->stacks, id))
        return false;
    g_array_index(tables->stacks, uint32_t, id) =
        1 + go_stack(tables->generation->accounting, frames, count);
    return true;
}

static bool read_sample(struct tables *tables, struct cursor *cursor)
{
    struct cpu_sample sample = {.time = tables_nanoseconds(tables, cursor_uleb(cursor))};
    cursor_uleb(cursor);
    cursor_uleb(cursor);
    sample.goroutine = cursor_uleb(cursor);
    sample.stack = cursor_uleb(cursor);
    if (!cursor->failed)
        g_array_append_val(tables->samples, sample);
    return !cursor->failed;
}

static const struct batch *batch_at(const struct tables *tables, size_t index)
{
    return &g_array_index(tables->generation->batches, struct batch, index);
}

/* Each kind of entry has the number that follows its section's. */
static void read_section(struct tables *tables, enum wire_type section,
                         bool (*read_entry)(struct tables *, struct cursor *))
{
    for (size_t i = 0; i < tables->generation->batches->len; i++) {
        struct cursor cursor = batch_cursor(tables->generation, batch_at(tables, i));
        if (cursor_unsigned(&cursor, 1) != section)
            continue;
        while (cursor_left(&cursor)) {
            const uint8_t *start = cursor.at;
            if (cursor_unsigned(&cursor, 1) != section + 1 || !read_entry(tables, &cursor)) {
                generation_damage_in(tables->generation, batch_at(tables, i), start);
                break;
            }
        }
    }
}

static void read_clock_snapshot(struct tables *tables, const struct batch *batch,
                                struct cursor *cursor)
{
    uint64_t time = (uint64_t)tables_nanoseconds(tables, batch->ticks + cursor_uleb(cursor));
    cursor_uleb(cursor);
    uint64_t seconds = cursor_uleb(cursor), nanoseconds = cursor_uleb(cursor);
    if (!cursor->failed && seconds <= UINT32_MAX && nanoseconds <= UINT32_MAX)
        tables->epoch = (int64_t)(seconds * 1000000000 + nanoseconds - time);
}

/* Returns whether the batch gave the frequency. */
static bool read_clocks(struct tables *tables, const struct batch *batch)
{
    struct cursor cursor = batch_cursor(tables->generation, batch);
    if (*cursor.at == WIRE_CLOCKS)
        cursor_take(&cursor, 1);
    uint64_t frequency = cursor_unsigned(&cursor, 1) == WIRE_FREQUENCY ? cursor_uleb(&cursor) : 0;
    if (!frequency) {
        generation_damage_in(tables->generation, batch, cursor.at);
        return false;
    }
    tables->tick = 1.0 / ((double)frequency / 1e9);
    if (cursor_unsigned(&cursor, 1) == WIRE_CLOCK_SNAPSHOT)
        read_clock_snapshot(tables, batch, &cursor);
    return true;
}

static void sort_batches(struct tables *tables)
{
    bool has_frequency = false, has_strings = false;
    for (size_t i = 0; i < tables->generation->batches->len; i++) {
        const struct batch *batch = batch_at(tables, i);
        uint8_t type = *batch_cursor(tables->generation, batch).at;
        if (type == WIRE_CLOCKS || type == WIRE_FREQUENCY)
            has_frequency |= read_clocks(tables, batch);
        else if (type == WIRE_STRINGS)
            has_strings = true;
        else if (type != WIRE_STACKS && type != WIRE_SAMPLES)
            g_ptr_array_add(tables->of_threads, (void *)batch);
    }
    if (!has_frequency || !has_strings)
        generation_lacks(tables->generation);
}

static gint compare_samples(gconstpointer a, gconstpointer b)
{
    const struct cpu_sample *first = a, *second = b;
    return (first->time > second->time) - (first->time < second->time);
}

void tables_read(struct tables *tables)
{
    g_string_assign(tables->text, " ");
    g_array_set_size(tables->strings, 0);
    g_array_set_size(tables->samples, 0);
    g_array_set_size(tables->stacks, 1);
    g_array_index(tables->stacks, uint32_t, 0) = 1 + GO_NO_STACK;
    g_ptr_array_set_size(tables->of_threads, 0);
    tables->whole_tick = 0;
    sort_batches(tables);
    if (tables->tick == 0) {
        tables->tick = USUAL_TICK;
        recording_add_note(go_recording(tables->generation->accounting), NOTE_ESTIMATED, NO_IMAGE,
                           "the trace lacks its clock's rate, so the usual %d ns a tick is assumed",
                           USUAL_TICK);
    }
    uint16_t whole = (uint16_t)MIN(tables->tick, UINT16_MAX);
    tables->whole_tick = whole == tables->tick ? whole : 0;
    read_section(tables, WIRE_STRINGS, read_string);
    read_section(tables, WIRE_STACKS, read_stack);
    read_section(tables, WIRE_SAMPLES, read_sample);
    g_array_sort(tables->samples, compare_samples);
}
