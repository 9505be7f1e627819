#include "snapshot/pins.h"

struct pins pins_make(const GArray *runs, const GArray *known, uint32_t site_count,
                      uint64_t page_size)
{
    return (struct pins){
        .block_bytes = g_new0(int64_t, site_count),
        .hole_bytes = g_new0(int64_t, site_count),
        .pages = claims_new(),
        .runs = runs,
        .known = known,
        .page_size = page_size,
        /* Blocks start at least 8 bytes apart, and one may reach in from the page before. */
        .pinners = g_new(uint32_t, page_size / 8 + 1),
    };
}

void pins_clear(struct pins *pins)
{
    g_free(pins->block_bytes);
    g_free(pins->hole_bytes);
    g_free(pins->pinners);
    g_array_unref(pins->pages);
}

static void pin_pages(struct pins *pins, uint64_t start, uint64_t end)
{
    struct claim *last =
        pins->pages->len ? &g_array_index(pins->pages, struct claim, pins->pages->len - 1) : NULL;
    if (last && last->end == start)
        last->end = end;
    else
        claims_add(pins->pages, start, end, NULL, 0);
}

static bool is_known(const struct pins *pins, uint64_t page)
{
    size_t run = page_runs_after(pins->known, page);
    return run < pins->known->len && g_array_index(pins->known, struct page_run, run).start <= page;
}

void pins_finish(struct pins *pins)
{
    if (!pins->pinner_count)
        return;
    pin_pages(pins, pins->page, pins->page + pins->page_size);
    uint64_t hole = pins->page_size - pins->used;
    uint64_t share = hole / pins->pinner_count, rest = hole % pins->pinner_count;
    if (is_known(pins, pins->page))
        for (size_t i = 0; i < pins->pinner_count; i++)
            pins->hole_bytes[pins->pinners[i]] += (int64_t)(share + (i < rest));
    else
        pins->doubtful_bytes += (int64_t)hole;
    pins->pinner_count = pins->used = 0;
}

static inline void add_within_page(struct pins *pins, uint64_t start, uint64_t end, uint32_t site)
{
    if (start - pins->page >= pins->page_size) {
        pins_finish(pins);
        pins->page = start & -pins->page_size;
    }
    pins->used += end - start;
    if (pins->pinner_count <= pins->page_size / 8)
        pins->pinners[pins->pinner_count++] = site;
}

/* A part of a block that is all in one run. */
static inline void add_part(struct pins *pins, uint64_t start, uint64_t end, uint32_t site)
{
    pins->block_bytes[site] += (int64_t)(end - start);
    uint64_t first_end = (start | (pins->page_size - 1)) + 1, last_start = end & -pins->page_size;
    add_within_page(pins, start, MIN(end, first_end), site);
    if (last_start > first_end) {
        pins_finish(pins);
        pin_pages(pins, first_end, last_start);
    }
    if (last_start >= first_end && last_start < end)
        add_within_page(pins, last_start, end, site);
}

void pins_add(struct pins *pins, const struct live_block *blocks, size_t count)
{
    const struct page_run *runs = (const struct page_run *)pins->runs->data;
    size_t run_count = pins->runs->len;
    for (const struct live_block *block = blocks; block < blocks + count; block++) {
        /* Blocks overlap only if one was freed unseen. Each byte still counts once. */
        if (block->start + block->size <= pins->covered && block->start < pins->covered)
            continue;
        uint64_t start = MAX(block->start, pins->covered), end = block->start + block->size;
        pins->covered = end;
        while (pins->next_run < run_count && runs[pins->next_run].end <= start)
            pins->next_run++;
        /* A block of 0 bytes pins its page too. */
        for (size_t i = pins->next_run; i < run_count && runs[i].start < MAX(end, start + 1); i++)
            add_part(pins, MAX(start, runs[i].start), MIN(end, runs[i].end), block->site);
    }
}
