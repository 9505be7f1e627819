#include "view/overview_snapshot.h"
#include "view/style.h"

enum {
    /* Waste is worth a word from this size, and from this part of the allocator's memory. */
    LEAST_WASTE = 1 << 20,
    WASTE_PART = 4,
    /* What a header and rounding can add to a small block. */
    BYTES_A_BLOCK = 24,
};

static int64_t total_at(const struct view *owners, uint32_t node)
{
    return node ? view_magnitude(owners->metrics[0].total[node]) : 0;
}

static struct unit_text bytes(int64_t value)
{
    return style_amount(UNIT_BYTES, value, false);
}

bool verdict_blames_headers(int64_t holes, struct heap_figures heap)
{
    return heap.blocks > holes / BYTES_A_BLOCK;
}

static void describe_holes(GString *text, int64_t holes, struct heap_figures heap)
{
    if (verdict_blames_headers(holes, heap))
        g_string_append_printf(
            text,
            "Small blocks: %s lies between them, about what malloc's headers and "
            "rounding take. Fewer, larger blocks would save it. ",
            bytes(holes).text);
    else
        g_string_append_printf(text,
                               "Fragmentation: %s is in holes, on pages that live blocks keep in "
                               "RAM. Allocate those blocks together, or free them sooner. ",
                               bytes(holes).text);
}

char *verdict_judge(const struct view *owners, struct heap_figures heap)
{
    uint32_t free_node = view_find_child(owners, 0, kinds[KIND_HEAP_FREE].name);
    int64_t live = total_at(owners, view_find_child(owners, 0, kinds[KIND_HEAP].name));
    int64_t unused = total_at(owners, free_node);
    int64_t holes =
        free_node ? total_at(owners, view_find_child(owners, free_node, HOLES_LABEL)) : 0;
    int64_t kept = MAX(metric_difference(unused, holes), 0), all = metric_add(live, unused);
    int64_t least = MAX(LEAST_WASTE, all / WASTE_PART);
    GString *text = g_string_new(NULL);
    if (holes >= least)
        describe_holes(text, holes, heap);
    if (kept >= least)
        g_string_append_printf(
            text,
            "The allocator keeps %s of wholly free pages. That is no leak: "
            "glibc's malloc_trim(0) gives them back, as does a purge in jemalloc or tcmalloc. ",
            bytes(kept).text);
    if (!text->len && all < owners->metrics[0].total[0] / WASTE_PART)
        g_string_append_printf(text,
                               "Tracked blocks and the gaps between them are only %s of the RSS.",
                               style_share(all, owners->metrics[0].total[0]).text);
    else if (!text->len)
        g_string_append_printf(text,
                               "The heap is %s live data, with %s in holes and %s in free pages.",
                               style_share(live, all).text, bytes(holes).text, bytes(kept).text);
    return g_strchomp(g_string_free(text, FALSE));
}

void verdict_print(struct output *output, const struct view *owners, struct heap_figures heap)
{
    if (!heap.is_tracked)
        return;
    g_autofree char *figures =
        g_strdup_printf("%s live in %s block%s, of which %s is in RAM", bytes(heap.live).text,
                        style_amount(UNIT_COUNT, heap.blocks, false).text,
                        heap.blocks == 1 ? "" : "s", bytes(heap.resident).text);
    g_autofree char *verdict = verdict_judge(owners, heap);
    style_paragraph(output, STYLE_STRONG, "heap", figures);
    style_paragraph(output, STYLE_STRONG, "verdict", verdict);
}
