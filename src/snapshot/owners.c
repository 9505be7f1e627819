#include "snapshot/owners.h"

#include "profile/maps_profile.h"
#include "snapshot/estimates.h"
#include "snapshot/thread_stacks.h"

#define FREE_PAGES "[free pages]"

static struct claim *claim_at(GArray *claims, size_t index)
{
    return &g_array_index(claims, struct claim, index);
}

/* Takes over the claims. Each gets a row under `kind`, with its label. */
static void add_labelled(struct owners *owners, const char *kind, GArray *claims)
{
    unclaimed_give(&owners->unclaimed, claims);
    for (size_t i = 0; i < claims->len; i++)
        if (!amounts_are_none(claim_at(claims, i)->got))
            ledger_add(&owners->ledger,
                       ledger_kind(&owners->ledger, kind, claim_at(claims, i)->label),
                       claim_at(claims, i)->got);
    g_array_unref(claims);
}

/* Memory of the allocator's that may hold blocks which we do not know. */
static void add_untracked(struct owners *owners, const char *label, struct amounts amounts)
{
    if (owners->estimates)
        for (size_t place = 0; place < PAGE_PLACES; place++)
            owners->unsampled.in[place] += amounts.in[place];
    else if (!amounts_are_none(amounts))
        ledger_add(&owners->ledger, ledger_kind(&owners->ledger, "heap-untracked", label), amounts);
}

static GArray *claims_of_ranges(const struct heap_tap *tap)
{
    GArray *claims = claims_new();
    for (size_t i = 0; i < tap->ranges->len; i++) {
        const struct heap_range *range = &g_array_index(tap->ranges, struct heap_range, i);
        claims_add(claims, range->start, range->end, NULL, range->site);
    }
    return claims;
}

/* A range's `resident` is all its pages, even if some other allocator keeps blocks there. */
static void add_heap_profiles(struct owners *owners)
{
    struct reading *reading = owners->reading;
    struct heap_tap *tap = reading->tap;
    g_autofree int64_t *resident =
        g_memdup2(reading->pins[IN_RAM].block_bytes, tap->site_count * sizeof *resident);
    g_autoptr(GArray) claims = claims_of_ranges(tap);
    struct unclaimed all =
        unclaimed_make(reading->residency.resident, reading->residency.swapped, reading->copied);
    unclaimed_give_from(&all, IN_RAM, claims);
    unclaimed_clear(&all);
    for (size_t i = 0; i < claims->len; i++)
        if (claim_at(claims, i)->owner)
            resident[claim_at(claims, i)->owner] += claim_at(claims, i)->got.in[IN_RAM];
    for (size_t site = 0; owners->estimates && site < tap->site_count; site++)
        resident[site] += owners->estimates[site].in[IN_RAM];
    heap_tap_add_profiles(tap, resident, owners->ledger.recording, owners->image, owners->snapshot);
}

static void add_pinned(struct owners *owners, const struct tree_nodes *tree)
{
    struct ledger *ledger = &owners->ledger;
    const struct heap_tap *tap = owners->reading->tap;
    const struct pins *pins = owners->reading->pins;
    struct amounts doubtful;
    for (enum page_place place = 0; place < PAGE_PLACES; place++) {
        unclaimed_give_from(&owners->unclaimed, place, pins[place].pages);
        doubtful.in[place] = pins[place].doubtful_bytes;
    }
    struct ledger_stacks blocks = ledger_stacks_make(tree, ledger_kind(ledger, "heap", NULL));
    struct ledger_stacks holes =
        ledger_stacks_make(tree, ledger_kind(ledger, "heap-free", "[holes]"));
    for (size_t site = 0; site < tap->site_count; site++) {
        struct amounts in_blocks, in_holes;
        for (enum page_place place = 0; place < PAGE_PLACES; place++) {
            in_blocks.in[place] = pins[place].block_bytes[site];
            in_holes.in[place] = pins[place].hole_bytes[site];
        }
        ledger_add_stack(ledger, &blocks, tap->site_nodes[site], in_blocks);
        ledger_add_stack(ledger, &holes, tap->site_nodes[site], in_holes);
    }
    ledger_stacks_clear(&blocks);
    ledger_stacks_clear(&holes);
    add_untracked(owners, "in pages with tracked blocks", doubtful);
}

static void add_ranges(struct owners *owners, const struct tree_nodes *tree)
{
    struct ledger *ledger = &owners->ledger;
    const struct heap_tap *tap = owners->reading->tap;
    g_autoptr(GArray) claims = claims_of_ranges(tap);
    unclaimed_give(&owners->unclaimed, claims);
    struct ledger_stacks stacks = ledger_stacks_make(tree, ledger_kind(ledger, "mmap", NULL));
    for (size_t i = 0; i < claims->len; i++) {
        const struct claim *claim = claim_at(claims, i);
        if (claim->owner)
            ledger_add_stack(ledger, &stacks, tap->site_nodes[claim->owner], claim->got);
        else if (heap_tap_is_complete(tap))
            ledger_add(ledger, ledger_kind(ledger, "heap-free", FREE_PAGES), claim->got);
        else
            add_untracked(owners, "the allocator's mappings", claim->got);
    }
    ledger_stacks_clear(&stacks);
}

/* Returns the tree of call stacks. */
static struct tree_nodes *add_tracked(struct owners *owners)
{
    add_heap_profiles(owners);
    const struct heap_tap *tap = owners->reading->tap;
    const struct recording *recording = owners->ledger.recording;
    struct tree_nodes *tree = tree_unpack(&g_array_index(recording->trees, struct tree, tap->tree),
                                          recording->frames.list->len, &(GError *){NULL});
    if (!tree)
        g_error("no memory for the tree of call stacks");
    add_pinned(owners, tree);
    GArray *own = claims_new();
    for (size_t i = 0; i < tap->own_ranges->len; i++) {
        struct page_run range = g_array_index(tap->own_ranges, struct page_run, i);
        claims_add(own, range.start, range.end, NULL, 0);
    }
    add_labelled(owners, "proclens", own);
    add_ranges(owners, tree);
    return tree;
}

static void add_estimates(struct owners *owners, const struct tree_nodes *tree)
{
    struct ledger *ledger = &owners->ledger;
    const struct heap_tap *tap = owners->reading->tap;
    estimates_fit(owners->estimates, tap->site_count, &owners->unsampled);
    struct ledger_stacks stacks = ledger_stacks_make(tree, ledger_kind(ledger, "heap", NULL));
    for (size_t site = 0; site < tap->site_count; site++)
        ledger_add_stack(ledger, &stacks, tap->site_nodes[site], owners->estimates[site]);
    ledger_stacks_clear(&stacks);
    ledger_add(ledger, ledger_kind(ledger, "heap-untracked", "free, or beyond the estimate"),
               owners->unsampled);
    recording_add_profile_note(ledger->recording, NOTE_ESTIMATED, "rss",
                               "the heap is sampled, so heap is an estimate, and the allocator's "
                               "free memory is in heap-untracked");
}

/* Claims whole mappings, with their indexes as owners. NULL chooses them all. */
static GArray *claims_of_mappings(const GArray *mappings, bool (*chosen)(const struct mapping *))
{
    GArray *claims = claims_new();
    for (uint32_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (!chosen || chosen(mapping))
            claims_add(claims, mapping->start, mapping->end, NULL, i);
    }
    return claims;
}

static void add_shared(struct owners *owners)
{
    const GArray *mappings = owners->reading->mappings;
    g_autoptr(GArray) claims = claims_of_mappings(mappings, mapping_is_shared_memory);
    unclaimed_give(&owners->unclaimed, claims);
    for (size_t i = 0; i < claims->len; i++) {
        struct claim *claim = claim_at(claims, i);
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, claim->owner);
        /* To pagemap, shared memory in swap looks untouched. */
        claim->got.in[IN_SWAP] = MAX(claim->got.in[IN_SWAP], mapping->swap);
        g_autofree char *name = g_str_equal(mapping->name, "/dev/zero") ? g_strdup("[shared anon]")
                                                                        : g_strdup(mapping->name);
        uint32_t kind = ledger_kind(&owners->ledger, "shared", NULL);
        if (!amounts_are_none(claim->got))
            ledger_add(&owners->ledger, ledger_child(&owners->ledger, kind, FRAME_MAPPING, name),
                       claim->got);
    }
}

static void add_files(struct owners *owners)
{
    const GArray *mappings = owners->reading->mappings;
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct file_piece));
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (unclaimed_has(&owners->unclaimed, mapping->start, mapping->end))
            file_layouts_split(owners->layouts, owners->process_fd, mappings, i, pieces);
    }
    g_autoptr(GArray) claims = claims_new();
    for (uint32_t i = 0; i < pieces->len; i++)
        claims_add(claims, g_array_index(pieces, struct file_piece, i).start,
                   g_array_index(pieces, struct file_piece, i).end, NULL, i);
    unclaimed_give(&owners->unclaimed, claims);

    struct ledger *ledger = &owners->ledger;
    uint32_t kind = ledger_kind(ledger, "file", NULL);
    for (size_t i = 0; i < claims->len; i++) {
        const struct file_piece *piece = &g_array_index(pieces, struct file_piece, i);
        if (amounts_are_none(claim_at(claims, i)->got))
            continue;
        uint32_t node = ledger_child(ledger, kind, FRAME_MAPPING, piece->file);
        node = ledger_child(ledger, node, FRAME_SECTION, piece->section);
        ledger_add(ledger, ledger_child(ledger, node, FRAME_SYMBOL, piece->symbol),
                   claim_at(claims, i)->got);
    }
}

/* Pinned pages have their owners by now, so where all blocks are known the rest is free. */
static void add_allocators(struct owners *owners)
{
    const struct reading *reading = owners->reading;
    bool complete = reading->tap && heap_tap_is_complete(reading->tap);
    uint64_t inherited = complete ? reading->tap->summary.inherited_break : UINT64_MAX;
    GArray *regions =
        allocators_find_regions(owners->allocators, owners->process_fd, reading->mappings,
                                reading->residency.resident, inherited);
    GArray *free_pages = claims_new();
    for (size_t i = 0; i < regions->len; i++) {
        const struct claim *region = claim_at(regions, i);
        if (region->owner == REGION_BREAK || (region->owner == REGION_ARENA && !inherited))
            claims_add(free_pages, MAX(region->start, inherited), region->end, FREE_PAGES, 0);
    }
    add_labelled(owners, "heap-free", free_pages);
    unclaimed_give(&owners->unclaimed, regions);
    for (size_t i = 0; i < regions->len; i++)
        add_untracked(owners, claim_at(regions, i)->label, claim_at(regions, i)->got);
    g_array_unref(regions);
}

static void add_rest(struct owners *owners, GStringChunk *text)
{
    const GArray *mappings = owners->reading->mappings;
    GArray *claims = claims_of_mappings(mappings, NULL);
    for (size_t i = 0; i < claims->len; i++) {
        g_autofree char *label = mapping_label(&g_array_index(mappings, struct mapping, i));
        claim_at(claims, i)->label = g_string_chunk_insert_const(text, label);
    }
    add_labelled(owners, "anon", claims);
}

void owners_explain(struct owners *owners)
{
    const struct reading *reading = owners->reading;
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    owners->unclaimed =
        unclaimed_make(reading->residency.resident, reading->residency.swapped, reading->copied);
    owners->estimates = estimates_make(reading);
    g_autofree struct tree_nodes *tree = reading->tap ? add_tracked(owners) : NULL;
    add_labelled(owners, "proclens", claims_of_mappings(reading->mappings, heap_owns_mapping));
    add_shared(owners);
    add_files(owners);
    add_labelled(owners, "stack",
                 thread_stacks_find(owners->pid, owners->process_fd, reading->mappings, text));
    add_allocators(owners);
    if (owners->estimates)
        add_estimates(owners, tree);
    g_free(owners->estimates);
    add_rest(owners, text);
    unclaimed_clear(&owners->unclaimed);
    ledger_finish(&owners->ledger, owners->image, owners->snapshot, owners->has_copies);
}
