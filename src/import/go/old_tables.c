#include "import/go/old_tables.h"

#include "symbols/binary.h"

static void set_stack(struct old_tables *tables, uint64_t id, uint32_t stack)
{
    const uint32_t lost = GO_LOST_STACK;
    while (tables->stacks->len <= id)
        g_array_append_val(tables->stacks, lost);
    g_array_index(tables->stacks, uint32_t, id) = stack;
}

void old_tables_init(struct old_tables *tables, struct go_accounting *accounting, unsigned version,
                     uint64_t file_size, struct binary *binary)
{
    /* Ids count up from 1, and each stack has an event of three bytes or more. */
    *tables = (struct old_tables){.accounting = accounting,
                                  .version = version,
                                  .largest_id = MIN(file_size / 3, INT32_MAX),
                                  .strings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                  .stacks = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                  .scratch = g_array_new(FALSE, FALSE, sizeof(struct go_frame)),
                                  .binary = binary,
                                  .entries = g_hash_table_new(NULL, NULL)};
    frames_init(&tables->symbols);
    set_stack(tables, 0, GO_NO_STACK);
}

void old_tables_clear(struct old_tables *tables)
{
    g_hash_table_unref(tables->strings);
    g_hash_table_unref(tables->entries);
    g_array_unref(tables->stacks);
    g_array_unref(tables->scratch);
    g_clear_pointer(&tables->binary, binary_free);
    frames_clear(&tables->symbols);
}

void old_tables_add_string(struct old_tables *tables, const struct old_record *record)
{
    g_hash_table_insert(tables->strings, GSIZE_TO_POINTER(record->numbers[0]),
                        g_strndup((const char *)record->body.at, cursor_left(&record->body)));
}

static const char *find_string(const struct old_tables *tables, uint64_t id)
{
    return g_hash_table_lookup(tables->strings, GSIZE_TO_POINTER(id));
}

const char *old_tables_string(const struct old_tables *tables, uint64_t id)
{
    return find_string(tables, id) ?: "";
}

/* Go 1.5 records no inlining, so an address is one frame. */
static struct go_frame resolve(struct old_tables *tables, uint64_t return_address)
{
    struct go_frame frame = {.address = return_address};
    if (!tables->binary)
        return frame;
    uint32_t index;
    binary_resolve(tables->binary, &(uint64_t){return_address - 1}, 1, &tables->symbols, &index);
    const struct frame *found = frames_get(&tables->symbols, index);
    if (found->kind == FRAME_FUNCTION) {
        frame.function = frames_string(&tables->symbols, found->name);
        frame.file = frames_string(&tables->symbols, found->file);
        frame.line = found->line;
    }
    return frame;
}

static struct go_frame read_frame(struct old_tables *tables, struct cursor *numbers)
{
    struct go_frame frame = {.address = cursor_uleb(numbers)};
    if (tables->version == OLD_FIRST_VERSION)
        return resolve(tables, frame.address);
    frame.function = find_string(tables, cursor_uleb(numbers));
    frame.file = old_tables_string(tables, cursor_uleb(numbers));
    frame.line = (uint32_t)cursor_uleb(numbers);
    return frame;
}

bool old_tables_add_stack(struct old_tables *tables, const struct old_record *record)
{
    struct cursor numbers = record->body;
    uint64_t id = cursor_uleb(&numbers), depth = cursor_uleb(&numbers);
    GArray *frames = g_array_set_size(tables->scratch, 0);
    for (; cursor_left(&numbers); depth--) {
        struct go_frame frame = read_frame(tables, &numbers);
        /* Go 1.21 writes a frame of address 0 where it found no stack. */
        if (frame.address)
            g_array_append_val(frames, frame);
    }
    if (numbers.failed || depth || id > tables->largest_id)
        return false;
    if (id)
        set_stack(tables, id, go_stack(tables->accounting, (void *)frames->data, frames->len));
    return true;
}

uint32_t old_tables_entry(struct old_tables *tables, uint64_t entry)
{
    if (tables->version != OLD_FIRST_VERSION)
        return old_tables_stack(tables, entry);
    uint32_t stack =
        GPOINTER_TO_UINT(g_hash_table_lookup(tables->entries, GSIZE_TO_POINTER(entry)));
    if (!stack) {
        struct go_frame frame = resolve(tables, entry + 1);
        stack = go_stack(tables->accounting, &frame, 1);
        g_hash_table_insert(tables->entries, GSIZE_TO_POINTER(entry), GUINT_TO_POINTER(stack));
    }
    return stack;
}
