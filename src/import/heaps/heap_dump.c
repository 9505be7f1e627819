/*
 * {"total_allocated": 17, "allocs": {"beef1234": {"l": 17, "f": 1, "s": "1a"}},
 *  "stacks": {"1a": {"l": 17, "f": [1074792772, 1100849864]}}}
 */
#include <inttypes.h>

#include "base/hash.h"
#include "import/heaps/addresses.h"
#include "import/heaps/blocks.h"
#include "import/heaps/heaps.h"
#include "import/heaps/json_stacks.h"
#include "import/scan.h"
#include "profile/imported.h"

struct reading {
    struct json_reader *json;
    struct stack_tree *stacks;
    struct heap_blocks *blocks;
    GHashTable *numbers; /* from a stack's id to 1 + its row */
    GArray *rows, *scratch;
    size_t block_count, stack_count;
    int64_t stated_bytes, block_bytes, stack_bytes;
};

bool import_heap_dump_recognise(struct span head)
{
    scan_trim_start(&head);
    return scan_starts(head, "{") &&
           (scan_find(head, "\"total_allocated\"") ||
            ((scan_find(head, "\"allocs\"") || scan_find(head, "\"stacks\"")) &&
             scan_find(head, "\"l\"") && scan_find(head, "\"f\"")));
}

static uint64_t read_hexadecimal(struct reading *reading, struct span text)
{
    uint64_t number;
    scan_take(&text, "0x");
    if (span_take_number(&text, 16, &number) && !span_length(text))
        return number;
    return json_reader_refuse(reading->json, "a hexadecimal number in the string before this");
}

static uint32_t find_row(struct reading *reading, struct span text)
{
    void *id = GSIZE_TO_POINTER(read_hexadecimal(reading, text));
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(reading->numbers, id));
    if (!number && !reading->json->expected) {
        number = g_array_set_size(reading->rows, reading->rows->len + 1)->len;
        g_hash_table_insert(reading->numbers, id, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static void read_block(struct reading *reading, struct span key)
{
    struct json_reader *json = reading->json;
    struct heap_block block = {read_hexadecimal(reading, key), .size = -1, .stack = UINT32_MAX};
    for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);) {
        if (span_is(key, "l"))
            block.size = json_reader_size(json);
        else if (span_is(key, "f"))
            block.flags = (uint32_t)json_reader_number(json);
        else if (span_is(key, "s"))
            block.stack = find_row(reading, json_reader_string(json));
        else
            json_reader_skip(json);
    }
    if (block.size < 0 || block.stack == UINT32_MAX)
        json_reader_refuse(json, "\"l\" and \"s\" in the block that ends here");
    if (json->expected)
        return;
    heap_blocks_add(reading->blocks, block);
    reading->block_count++;
    reading->block_bytes = metric_add(reading->block_bytes, block.size);
}

static void read_stack(struct reading *reading, struct span key)
{
    struct json_reader *json = reading->json;
    uint32_t index = find_row(reading, key);
    struct heap_row row = {.figures[FIGURE_LIVE] = -1};
    for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);) {
        if (span_is(key, "l"))
            row.figures[FIGURE_LIVE] = json_reader_size(json);
        else if (span_is(key, "f"))
            row.node = json_read_stack(json, reading->stacks, reading->scratch);
        else
            json_reader_skip(json);
    }
    if (row.figures[FIGURE_LIVE] < 0)
        json_reader_refuse(json, "\"l\" in the stack that ends here");
    if (json->expected)
        return;
    if (g_array_index(reading->rows, struct heap_row, index).node)
        json_reader_refuse(json, "a new id for the stack that ends here");
    g_array_index(reading->rows, struct heap_row, index) = row;
    reading->stack_count++;
    reading->stack_bytes = metric_add(reading->stack_bytes, row.figures[FIGURE_LIVE]);
}

static void read_dump(struct reading *reading)
{
    struct json_reader *json = reading->json;
    struct span key;
    for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);) {
        bool is_blocks = span_is(key, "allocs");
        if (span_is(key, "total_allocated"))
            reading->stated_bytes = json_reader_size(json);
        else if (is_blocks || span_is(key, "stacks"))
            for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);)
                (is_blocks ? read_block : read_stack)(reading, key);
        else
            json_reader_skip(json);
    }
}

static void note_gaps(const struct reading *reading, struct recording *recording)
{
    int64_t bytes = reading->block_count ? reading->block_bytes : reading->stack_bytes;
    if (reading->stated_bytes >= 0 && reading->stated_bytes != bytes)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "the dump states %" PRId64 " bytes, and holds %" PRId64,
                           reading->stated_bytes, bytes);
    if (reading->stack_count < reading->rows->len)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "the dump lacks %zu of the stacks that it refers to",
                           reading->rows->len - reading->stack_count);
    if (!reading->block_count && bytes)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "without its blocks (-x), a dump does not tell mmap from malloc");
}

static void store(struct reading *reading, struct recording *recording)
{
    struct heap_target target = {
        recording, .snapshot = recording_add_snapshot(recording, (struct snapshot){0})};
    g_autofree uint32_t *leaves =
        stack_tree_store(reading->stacks, TRIM_ALLOCATOR, recording, &target.tree);
    target.leaves = leaves;
    if (!reading->block_count) {
        heap_rows_store(reading->rows, "heap", 1U << FIGURE_LIVE, &target);
        return;
    }
    g_autofree uint32_t *by_row = g_new(uint32_t, reading->rows->len);
    for (size_t i = 0; i < reading->rows->len; i++)
        by_row[i] = leaves[g_array_index(reading->rows, struct heap_row, i).node];
    target.leaves = by_row;
    heap_blocks_store(reading->blocks, 0, &target);
}

struct recording *import_heap_dump(struct input *input, const struct import_options *options,
                                   GError **error)
{
    OWNED(recording) recording = heap_recording_new(DUMP_RECORDER);
    OWNED(json_reader) json = json_reader_new(input);
    OWNED(stack_tree) stacks = stack_tree_new();
    OWNED(heap_blocks) blocks = heap_blocks_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(hash_wide_number, NULL);
    g_autoptr(GArray) rows = heap_rows_new();
    g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct reading reading = {json, stacks, blocks, numbers, rows, scratch, .stated_bytes = -1};
    read_dump(&reading);
    if (!json_finish_file(json, recording, error) || !stack_tree_check(stacks, error))
        return NULL;
    note_gaps(&reading, recording);
    OWNED(address_book) book = address_book_new(recording, options);
    address_book_name_stacks(book, NULL, stacks);
    store(&reading, recording);
    return g_steal_pointer(&recording);
}
