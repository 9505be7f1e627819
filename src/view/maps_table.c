#include "view/maps_table.h"

#include "base/error.h"
#include "base/text.h"
#include "profile/maps_profile.h"
#include "view/selection.h"
#include "view/style.h"

enum {
    PICTURE_WIDTH = 12
};

const struct table_column maps_columns[] = {
    {"start", "start", .type = CELL_ADDRESS},
    {"end", "end", CELL_ADDRESS, .drop_order = 11},
    {"size", "size", CELL_BYTES, .drop_order = 2},
    {"protection", "prot", CELL_TEXT, .drop_order = 3},
    {"rss", "rss", .type = CELL_BYTES},
    {"pss", "pss", CELL_BYTES, .drop_order = 5},
    {"private_dirty", "p.dirty", CELL_BYTES, .drop_order = 4},
    {"private_clean", "p.clean", CELL_BYTES, .drop_order = 7},
    {"shared_dirty", "s.dirty", CELL_BYTES, .drop_order = 9},
    {"shared_clean", "s.clean", CELL_BYTES, .drop_order = 8},
    {"swap", "swap", CELL_BYTES, .drop_order = 6},
    {"hugetlb", NULL, .type = CELL_BYTES},
    {"offset", "offset", CELL_ADDRESS, .drop_order = 10},
    {NULL, "resident", CELL_TEXT, .drop_order = 1},
    {"name", NULL, .type = CELL_TEXT},
    {NULL, "name", CELL_TEXT, 0, 22, table_shorten_path},
    {"deleted", NULL, .type = CELL_BOOLEAN},
    {"page_size", NULL, .type = CELL_BYTES},
    {"resident_runs", NULL, .type = CELL_JSON},
    {0},
};

/* Some of a mapping's pages, counted from its start. */
struct page_range {
    uint64_t first, end;
};

/* `next` is the first run that can reach this mapping or a later one. */
static void find_ranges(GArray *ranges, const struct mapping *mapping, const GArray *resident,
                        uint32_t page_size, size_t *next)
{
    const struct page_run *runs = (const struct page_run *)resident->data;
    g_array_set_size(ranges, 0);
    while (*next < resident->len && runs[*next].end <= mapping->start)
        ++*next;
    for (size_t i = *next; i < resident->len && runs[i].start < mapping->end; i++) {
        struct page_range range = {
            (MAX(runs[i].start, mapping->start) - mapping->start) / page_size,
            (MIN(runs[i].end, mapping->end) - mapping->start) / page_size,
        };
        g_array_append_val(ranges, range);
    }
}

/* Only a cell with no page is a dot, and only one with all its pages is a full block. */
static const char *shade(uint64_t resident, uint64_t pages)
{
    static const char *const partial[] = {"░", "▒", "▓"};
    if (!resident)
        return "·";
    return resident >= pages ? "█" : partial[resident * G_N_ELEMENTS(partial) / pages];
}

static char *draw(const GArray *ranges, uint64_t page_count)
{
    GString *picture = g_string_new(NULL);
    uint64_t width = MIN(page_count, PICTURE_WIDTH);
    for (uint64_t cell = 0; cell < width; cell++) {
        uint64_t first = page_count * cell / width, end = page_count * (cell + 1) / width;
        uint64_t resident = 0;
        for (size_t i = 0; i < ranges->len; i++) {
            struct page_range range = g_array_index(ranges, struct page_range, i);
            if (range.first < end && range.end > first)
                resident += MIN(range.end, end) - MAX(range.first, first);
        }
        g_string_append(picture, shade(resident, end - first));
    }
    return g_string_free(picture, FALSE);
}

static char *ranges_as_json(const GArray *ranges)
{
    GString *json = g_string_new("[");
    for (size_t i = 0; i < ranges->len; i++) {
        struct page_range range = g_array_index(ranges, struct page_range, i);
        text_append_integer(g_string_append(json, i ? ",[" : "["), (int64_t)range.first);
        text_append_integer(g_string_append_c(json, ','), (int64_t)(range.end - range.first));
        g_string_append_c(json, ']');
    }
    return g_string_free(g_string_append_c(json, ']'), FALSE);
}

static void add_mapping(struct table *table, const struct mapping *mapping, const GArray *ranges,
                        uint32_t page_size)
{
    g_autofree char *label = mapping_label(mapping);
    g_autofree char *picture =
        ranges ? draw(ranges, (mapping->end - mapping->start) / page_size) : NULL;
    g_autofree char *runs = ranges ? ranges_as_json(ranges) : NULL;
    const struct cell row[G_N_ELEMENTS(maps_columns) - 1] = {
        {.number = (int64_t)mapping->start},
        {.number = (int64_t)mapping->end},
        {.number = mapping_size(mapping)},
        {.text = mapping->protection},
        {.number = mapping->rss},
        {.number = mapping->pss},
        {.number = mapping->private_dirty},
        {.number = mapping->private_clean},
        {.number = mapping->shared_dirty},
        {.number = mapping->shared_clean},
        {.number = mapping->swap},
        {.number = mapping->hugetlb},
        {.number = (int64_t)mapping->offset},
        {.text = picture},
        {.text = mapping->name},
        {.text = label},
        {.number = (mapping->flags & MAPPING_DELETED) != 0},
        {.number = page_size ? page_size : METRIC_UNKNOWN},
        {.text = runs},
    };
    table_add_row(table, row);
}

struct table *maps_table_new(const GArray *mappings, const GArray *resident, uint32_t page_size)
{
    struct table *table = table_new(maps_columns);
    g_autoptr(GArray) ranges =
        resident && page_size ? g_array_new(FALSE, FALSE, sizeof(struct page_range)) : NULL;
    for (size_t i = 0, next = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (ranges)
            find_ranges(ranges, mapping, resident, page_size, &next);
        add_mapping(table, mapping, ranges, page_size);
    }
    return table;
}

size_t maps_table_count(const struct query *query, const struct mapping_table **first)
{
    const struct recording *recording = query->shown.recordings->pdata[0];
    const struct selection selection = {.query = query};
    const struct mapping_table *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < recording->mapping_tables->len; i++) {
        const struct mapping_table *table =
            &g_array_index(recording->mapping_tables, struct mapping_table, i);
        if (!selection_has_image(&selection, recording, table->image) ||
            (query->shown.snapshot && table->snapshot != query->shown.snapshot - 1))
            continue;
        count = found && found->snapshot == table->snapshot ? count + 1 : 1;
        found = count == 1 ? table : found;
    }
    *first = found;
    return count;
}

const struct mapping_table *maps_table_find(const struct query *query, GError **error)
{
    const struct recording *recording = query->shown.recordings->pdata[0];
    const struct mapping_table *found;
    size_t count = maps_table_count(query, &found);
    if (count == 1)
        return found;
    const char *source = recording->source ?: "the input";
    if (count)
        fail(error, ERROR_USAGE, "%s has the mappings of %zu processes: choose one with --process",
             source, count);
    else if (recording->mapping_tables->len)
        fail(error, ERROR_USAGE, "%s has no mappings of that snapshot and process", source);
    else
        fail(error, ERROR_FAILED, "%s has no mappings: 'proclens snapshot' records them", source);
    return NULL;
}

void maps_write_totals(const GArray *mappings, struct output *output)
{
    static const char *const names[] = {"size", "rss", "pss", "private dirty", "swap", "hugetlb"};
    int64_t totals[G_N_ELEMENTS(names)] = {0};
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        const int64_t values[] = {mapping_size(mapping),  mapping->rss,  mapping->pss,
                                  mapping->private_dirty, mapping->swap, mapping->hugetlb};
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
            totals[j] = metric_add(totals[j], values[j]);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
        if (totals[j] > 0)
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", names[j],
                                   unit_format(UNIT_BYTES, totals[j]).text);
    g_autofree char *label = g_strdup_printf(
        "%s mapping%s", unit_format(UNIT_COUNT, mappings->len).text, mappings->len == 1 ? "" : "s");
    style_paragraph(output, STYLE_STRONG, label, text->str);
}
