#include "pages/stretches.h"

struct joiner {
    GArray *list;
    /* The stretch that is not in the list yet. */
    uint64_t word, start, end;
    const struct frame_use *use;
};

static void finish(struct joiner *joiner)
{
    extents_append(joiner->list, joiner->word, joiner->start, joiner->end - joiner->start);
    joiner->start = joiner->end = 0;
}

static inline void add(struct joiner *joiner, uint64_t word, uint64_t page, uint64_t count,
                       const struct frame_use *use)
{
    bool alike =
        use && joiner->use ? memcmp(use, joiner->use, sizeof *use) == 0 : use == joiner->use;
    if (!alike || page != joiner->end || (word ^ joiner->word) & ~PAGEMAP_FRAME) {
        finish(joiner);
        *joiner = (struct joiner){joiner->list, word, page, page, use};
    }
    joiner->end += count;
}

static void add_extent(struct joiner *joiner, const struct frame_table *frames,
                       const struct extent *extent)
{
    uint64_t key = frame_key(extent), word = extent->word, page = extent->page;
    if (!key)
        add(joiner, word, page, extent->count, NULL);
    const struct frame_use *use = NULL;
    for (uint64_t i = 0, count = key ? extent->count : 0; i < count; i++) {
        use = use && (key + i) % FRAME_GROUP_SIZE ? use + 1 : frame_table_find(frames, key + i);
        add(joiner, word + i, page + i, 1, use);
    }
}

GArray *stretches_make(const struct census *census, const struct process_pages *process)
{
    struct joiner joiner = {.list = g_array_new(FALSE, FALSE, sizeof(struct extent))};
    const struct extent *extents = (const struct extent *)process->extents.list->data;
    size_t count = process->extents.list->len;
    for (size_t index = 0, i = 0; index < process->mappings->len; index++) {
        const struct mapping *mapping = &g_array_index(process->mappings, struct mapping, index);
        for (uint64_t end = mapping->end / census->page_size; i < count && extents[i].page < end;
             i++) {
            frame_table_look_ahead(census->frames, &extents[i], count - i);
            /* Swap entries also mark guard pages and pages that are being moved. */
            if (extents[i].word & PAGEMAP_PRESENT || mapping->swap > 0)
                add_extent(&joiner, census->frames, &extents[i]);
        }
        finish(&joiner);
    }
    return joiner.list;
}
