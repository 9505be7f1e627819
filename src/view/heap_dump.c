/*
 * The JSON of Chromium's heap_dump, for one process. The totals come before the blocks, so a block
 * table is read twice and never held in memory.
 */
#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "view/block_reader.h"
#include "view/format.h"
#include "view/live_stacks.h"
#include "view/rows.h"

struct dump {
    const struct query *query;
    const struct recording *recording;
    struct output *output;
    struct live_stacks *stacks;
    uint8_t *matches;
    unsigned flags; /* of the blocks that are wanted */
    int64_t bytes, count;
    /* Of the block table's tree. */
    struct tree_nodes *tree;
    uint32_t *known;
    uint8_t *paths;
    bool has_written;
};

static void dump_free(struct dump *dump)
{
    live_stacks_free(dump->stacks);
    g_free(dump->matches);
    g_free(dump->tree);
    g_free(dump->known);
    g_free(dump->paths);
    g_free(dump);
}
DEFINE_OWNED(dump)

static void tally(struct dump *dump, uint32_t index, int64_t bytes, int64_t count)
{
    struct live_stack *stack = live_stacks_get(dump->stacks, index);
    stack->is_live = true;
    stack->bytes = metric_add(stack->bytes, bytes);
    dump->bytes = metric_add(dump->bytes, bytes);
    dump->count = metric_add(dump->count, count);
}

static void tally_block(struct dump *dump, struct block block, uint32_t stack)
{
    tally(dump, stack, block.size, 1);
}

/* printf would take most of the time for millions of blocks. */
static void append_hexadecimal(GString *text, uint64_t value)
{
    char digits[16], *first = digits + sizeof digits;
    do
        *--first = "0123456789abcdef"[value & 15];
    while (value >>= 4);
    g_string_append_len(text, first, digits + sizeof digits - first);
}

/* Starts `"key": {"l": length, "f": `, which blocks and stacks share. */
static void begin_entry(struct dump *dump, uint64_t key, int64_t length)
{
    GString *text = dump->output->text;
    g_string_append(text, dump->has_written ? ",\n    \"" : "\n    \"");
    dump->has_written = true;
    append_hexadecimal(text, key);
    g_string_append(text, "\": {\"l\": ");
    text_append_integer(text, length);
    g_string_append(text, ", \"f\": ");
}

static void write_block(struct dump *dump, struct block block, uint32_t stack)
{
    GString *text = dump->output->text;
    begin_entry(dump, block.start, block.size);
    text_append_integer(text, block.flags);
    g_string_append(text, ", \"s\": \"");
    append_hexadecimal(text, stack);
    g_string_append(text, "\"}");
}

static gboolean visit_blocks(struct dump *dump, const struct block_table *table,
                             void (*visit)(struct dump *, struct block, uint32_t), GError **error)
{
    OWNED(block_reader) reader = block_reader_new(table, dump->tree->count);
    while (reader->done < table->starts.count && output_drain(dump->output)) {
        progress_report(dump->output->progress, "reading blocks", reader->done,
                        table->starts.count);
        if (!block_reader_next(reader, error))
            return fail_in(dump->recording, error);
        for (size_t i = 0; i < reader->count; i++) {
            struct block block = reader->blocks[i];
            uint32_t stack;
            if (!(block.flags & dump->flags) ||
                !filter_keeps(&dump->query->filter, dump->paths[block.node]))
                continue;
            if (!live_stacks_find(dump->stacks, dump->tree, dump->known, block.node, &stack, error))
                return FALSE;
            visit(dump, block, stack);
        }
    }
    return TRUE;
}

static gboolean tally_table(struct dump *dump, const struct block_table *table, GError **error)
{
    const struct recording *recording = dump->recording;
    dump->tree = tree_unpack(&g_array_index(recording->trees, struct tree, table->tree),
                             recording->frames.list->len, error);
    if (!dump->tree)
        return fail_in(recording, error);
    dump->known = g_new0(uint32_t, dump->tree->count);
    dump->paths = filter_match_paths(dump->matches, dump->tree);
    return visit_blocks(dump, table, tally_block, error);
}

/* Where a profile does not count its blocks, each row stands for one. */
static gboolean tally_profile(struct dump *dump, const struct selection *selection,
                              const struct profile *profile, GError **error)
{
    struct part part = {dump->recording, profile->image, profile->tree, .profile = profile};
    CLEARED(tree_cache) cache = {0};
    OWNED(rows) rows = rows_unpack(selection, &part, &cache, error);
    if (!rows)
        return FALSE;
    rows_filter(rows, &dump->query->filter, dump->matches);
    if (!rows->values[0] || !rows->count)
        return TRUE;
    g_autofree uint32_t *known = g_new0(uint32_t, rows->tree->count);
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t stack;
        if (!live_stacks_find(dump->stacks, rows->tree, known, rows->nodes[row], &stack, error))
            return FALSE;
        tally(dump, stack, rows->values[0][row], rows->values[1] ? rows->values[1][row] : 1);
    }
    return TRUE;
}

static unsigned flags_of(const char *profile)
{
    return g_str_equal(profile, "heap")   ? BLOCK_MALLOC
           : g_str_equal(profile, "mmap") ? BLOCK_MMAP
                                          : 0;
}

static gboolean tally_profiles(struct dump *dump, const struct selection *selection,
                               const struct profile *chosen, GError **error)
{
    const GArray *profiles = dump->recording->profiles;
    for (size_t i = 0; i < profiles->len; i++) {
        const struct profile *profile = &g_array_index(profiles, struct profile, i);
        if (profile->image == chosen->image && profile->snapshot == chosen->snapshot &&
            flags_of(profile->name) & dump->flags &&
            !tally_profile(dump, selection, profile, error))
            return FALSE;
    }
    return TRUE;
}

static void write_stacks(struct dump *dump)
{
    GString *text = dump->output->text;
    g_string_append(text, "  \"stacks\": {");
    dump->has_written = false;
    for (uint32_t i = 0; i < dump->stacks->list->len && output_drain(dump->output); i++) {
        if (!live_stacks_get(dump->stacks, i)->is_live)
            continue;
        begin_entry(dump, i, live_stacks_get(dump->stacks, i)->bytes);
        g_string_append_c(text, '[');
        for (uint32_t at = i; at; at = live_stacks_get(dump->stacks, at)->caller)
            g_string_append_printf(text, "%s%" PRIu64, at == i ? "" : ", ",
                                   live_stacks_get(dump->stacks, at)->address);
        g_string_append(text, "]}");
    }
    g_string_append(text, "\n  }\n}\n");
}

static gboolean write_dump(struct dump *dump, const struct block_table *table, GError **error)
{
    if (dump->bytes == METRIC_UNKNOWN || dump->count == METRIC_UNKNOWN)
        return fail(error, ERROR_FAILED, "heap_dump cannot be written: live was not measured");
    size_t stack_count = 0;
    for (uint32_t i = 0; i < dump->stacks->list->len; i++)
        stack_count += live_stacks_get(dump->stacks, i)->is_live;
    g_string_append_printf(dump->output->text,
                           "{\n  \"total_allocated\": %" PRId64 ",\n  \"num_allocs\": %" PRId64
                           ",\n  \"num_stacks\": %zu,\n",
                           dump->bytes, dump->count, stack_count);
    if (dump->query->with_blocks) {
        g_string_append(dump->output->text, "  \"allocs\": {");
        if (!visit_blocks(dump, table, write_block, error))
            return FALSE;
        g_string_append(dump->output->text, "\n  },\n");
    }
    write_stacks(dump);
    return TRUE;
}

static int32_t pid_of(const struct part *part)
{
    return g_array_index(part->recording->images, struct image, part->image).pid;
}

/* Addresses mean something in one image only. Of a process's images, it takes the last. */
static const struct part *choose_part(const struct selection *selection, GError **error)
{
    const struct part *chosen = NULL;
    for (size_t i = 0; i < selection->parts->len; i++) {
        const struct part *part = &g_array_index(selection->parts, struct part, i);
        if (part->image == NO_IMAGE || !profile_find_metric(part->profile, "live"))
            continue;
        if (chosen && (part->recording != chosen->recording || pid_of(part) != pid_of(chosen))) {
            fail(error, ERROR_USAGE,
                 "heap_dump holds one process of one recording: choose it, as with --process %d",
                 pid_of(chosen));
            return NULL;
        }
        if (!chosen || part->image > chosen->image)
            chosen = part;
    }
    if (!chosen)
        fail(error, ERROR_FAILED,
             "heap_dump needs call stacks: start the program with 'proclens heap -- CMD'");
    return chosen;
}

static const struct block_table *find_table(const struct part *part)
{
    const GArray *tables = part->recording->block_tables;
    for (size_t i = 0; i < tables->len; i++) {
        const struct block_table *table = &g_array_index(tables, struct block_table, i);
        if (table->image == part->image && table->snapshot == part->profile->snapshot)
            return table;
    }
    return NULL;
}

gboolean heap_dump_write(const struct view *view, struct output *output, GError **error)
{
    const struct query *query = view->query;
    OWNED(selection) selection = selection_new(query, error);
    const struct part *part = selection ? choose_part(selection, error) : NULL;
    if (!part)
        return FALSE;
    const struct block_table *table = find_table(part);
    if (query->with_blocks && !table)
        return fail(error, ERROR_FAILED,
                    "%s has no blocks: 'proclens snapshot -x PID' records them, while the program "
                    "runs under 'proclens heap'",
                    source_of(part->recording));
    selection_add_metric(selection, *metric_find("live_count"));
    OWNED(dump) dump = g_new(struct dump, 1);
    *dump = (struct dump){
        query,
        part->recording,
        output,
        live_stacks_new(part->recording, part->image),
        filter_match_frames(&query->filter, &part->recording->frames, error),
        .flags = query->profile ? flags_of(view->profile) : BLOCK_MALLOC | BLOCK_MMAP,
    };
    return dump->matches &&
           (table ? tally_table(dump, table, error)
                  : tally_profiles(dump, selection, part->profile, error)) &&
           write_dump(dump, table, error);
}
