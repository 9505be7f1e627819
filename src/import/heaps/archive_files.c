#include "import/heaps/archive_files.h"

#include <inttypes.h>

#include "import/heaps/json_stacks.h"

static const char *keep_string(struct archive *archive, struct json_reader *json)
{
    return g_string_chunk_insert_const(archive->strings, json_reader_string(json).at);
}

/* Of several places, which inlining gives, the first is the innermost. */
static void read_sources(struct archive *archive, struct json_reader *json, struct given_name *name)
{
    struct span key;
    for (json_reader_enter(json, '['); json_reader_next_item(json);) {
        bool is_first = !name->file;
        for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);) {
            if (is_first && span_is(key, "source_file_path"))
                name->file = keep_string(archive, json);
            else if (!is_first || !span_is(key, "line_number"))
                json_reader_skip(json);
            else if (!json_reader_take_null(json))
                name->line = (uint32_t)json_reader_number(json);
        }
    }
}

void archive_read_symbols(struct archive *archive, struct json_reader *json)
{
    struct span key;
    for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);) {
        char *place = g_string_chunk_insert(archive->strings, key.at);
        struct given_name name = {0};
        for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);) {
            if (span_is(key, "name"))
                name.function = keep_string(archive, json);
            else if (span_is(key, "source_info"))
                read_sources(archive, json, &name);
            else
                json_reader_skip(json);
        }
        if (!json->expected)
            g_hash_table_insert(archive->symbols, place, g_memdup2(&name, sizeof name));
    }
}

/* Adds runs that count from 0, since the mapping's start may come later. */
static void read_resident_pages(GArray *runs, struct json_reader *json)
{
    size_t first = runs->len;
    uint64_t at = 0;
    for (json_reader_enter(json, '['); json_reader_next_item(json);) {
        uint64_t bits = json_reader_number(json);
        if (bits > UINT8_MAX)
            json_reader_refuse(json, "a byte");
        for (int bit = 0; bit < CHAR_BIT; bit++, at += ARCHIVE_PAGE_SIZE) {
            if (!(bits >> bit & 1))
                continue;
            if (runs->len == first || g_array_index(runs, struct page_run, runs->len - 1).end != at)
                g_array_append_vals(runs, &(struct page_run){at, at}, 1);
            g_array_index(runs, struct page_run, runs->len - 1).end += ARCHIVE_PAGE_SIZE;
        }
    }
}

static void place_runs(GArray *runs, size_t first, const struct mapping *mapping)
{
    uint64_t size = (mapping->end - mapping->start) / ARCHIVE_PAGE_SIZE * ARCHIVE_PAGE_SIZE;
    size_t i = first;
    for (; i < runs->len && g_array_index(runs, struct page_run, i).start < size; i++) {
        struct page_run *run = &g_array_index(runs, struct page_run, i);
        *run = (struct page_run){mapping->start + run->start, mapping->start + MIN(run->end, size)};
    }
    g_array_set_size(runs, i);
}

static int64_t *find_counter(struct mapping *mapping, struct span key)
{
    return span_is(key, "priv_dirty_bytes")     ? &mapping->private_dirty
           : span_is(key, "priv_clean_bytes")   ? &mapping->private_clean
           : span_is(key, "shared_dirty_bytes") ? &mapping->shared_dirty
           : span_is(key, "shared_clean_bytes") ? &mapping->shared_clean
                                                : NULL;
}

static void read_mapping(struct archive *archive, struct json_reader *json)
{
    const int64_t unknown = METRIC_UNKNOWN;
    struct mapping mapping = {.pss = unknown,
                              .swap = unknown,
                              .swap_pss = unknown,
                              .private_dirty = unknown,
                              .private_clean = unknown,
                              .shared_dirty = unknown,
                              .shared_clean = unknown,
                              .anonymous = unknown,
                              .hugetlb = unknown};
    const char *name = "", *protection = "";
    size_t first_run = archive->runs->len;
    struct span key;
    for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);) {
        int64_t *counter = find_counter(&mapping, key);
        if (counter)
            *counter = json_reader_size(json);
        else if (span_is(key, "start"))
            mapping.start = json_reader_number(json);
        else if (span_is(key, "end"))
            mapping.end = json_reader_number(json) + 1;
        else if (span_is(key, "mapped_offset"))
            mapping.offset = json_reader_number(json);
        else if (span_is(key, "mapped_file"))
            name = keep_string(archive, json);
        else if (span_is(key, "prot_flags"))
            protection = keep_string(archive, json);
        else if (span_is(key, "resident_pages"))
            read_resident_pages(archive->runs, json);
        else
            json_reader_skip(json);
    }
    if (mapping.end <= mapping.start)
        json_reader_refuse(json, "an \"end\" after the \"start\" of the mapping that ends here");
    if (json->expected) {
        g_array_set_size(archive->runs, first_run);
        return;
    }
    place_runs(archive->runs, first_run, &mapping);
    mapping.name = g_strdup(name);
    mapping.protection = g_strdup(protection);
    mapping.rss = metric_add(metric_add(mapping.private_dirty, mapping.private_clean),
                             metric_add(mapping.shared_dirty, mapping.shared_clean));
    g_array_append_val(archive->mappings, mapping);
}

void archive_read_mappings(struct archive *archive, struct json_reader *json)
{
    for (json_reader_enter(json, '['); json_reader_next_item(json);)
        read_mapping(archive, json);
}

static void read_frame(struct archive *archive, struct json_reader *json)
{
    struct given_name name = {0};
    struct span key;
    for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);) {
        if (span_is(key, "address"))
            name.address = json_reader_number(json);
        else if (span_is(key, "exec_file_rel_path"))
            name.path = keep_string(archive, json);
        else if (!span_is(key, "offset"))
            json_reader_skip(json);
        else if (!json_reader_take_null(json))
            name.offset = json_reader_number(json);
    }
    g_autofree char *place = g_strdup_printf("%s+0x%" PRIx64, name.path ?: "", name.offset);
    const struct given_name *symbol = g_hash_table_lookup(archive->symbols, place);
    if (symbol)
        name = (struct given_name){name.address,     name.offset,  name.path,
                                   symbol->function, symbol->file, symbol->line};
    if (!json->expected)
        address_book_enter(archive->book, &name);
}

static void read_allocation(struct archive *archive, struct json_reader *json, GArray *scratch)
{
    struct heap_block block = {.size = -1, .resident = METRIC_UNKNOWN};
    struct span key;
    for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);) {
        if (span_is(key, "start"))
            block.start = json_reader_number(json);
        else if (span_is(key, "size"))
            block.size = json_reader_size(json);
        else if (span_is(key, "flags"))
            block.flags = (uint32_t)json_reader_number(json);
        else if (span_is(key, "resident_size"))
            block.resident = json_reader_size(json);
        else if (span_is(key, "stack_trace"))
            block.stack = json_read_stack(json, archive->stacks, scratch);
        else
            json_reader_skip(json);
    }
    if (block.size < 0)
        json_reader_refuse(json, "a \"size\" in the allocation that ends here");
    if (json->expected)
        return;
    archive->lacks_resident |= block.resident == METRIC_UNKNOWN;
    heap_blocks_add(archive->blocks, block);
}

void archive_read_heap(struct archive *archive, struct json_reader *json)
{
    g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct span key;
    for (json_reader_enter(json, '{'); json_reader_next_key(json, &key);) {
        if (span_is(key, "stack_frames"))
            for (json_reader_enter(json, '['); json_reader_next_item(json);)
                read_frame(archive, json);
        else if (span_is(key, "allocations"))
            for (json_reader_enter(json, '['); json_reader_next_item(json);)
                read_allocation(archive, json, scratch);
        else
            json_reader_skip(json);
    }
}
