#include "pages/mapping_charge.h"

#include <inttypes.h>

#include "pages/page_worth.h"

#define NOT_SHARED "[not shared]"
#define NOT_IN_RAM "[not in RAM]"
#define SHARERS_UNKNOWN "[sharers unknown]"
#define SMAPS_PRECISION 1024

/* A mapping is a part that belongs to a file, then one that does not. Either may be empty. */
struct charge {
    const struct books *books;
    const struct mapping *mapping;
    struct placement placement;
    uint64_t border;
    struct account file, rest;
    const struct extent *extents;
    size_t extent_count;
    struct mapping_hints hints;
};

/* Some of a mapping's pages. */
struct tally {
    double bytes, chosen_shares;
    struct page_run hull;
};

void books_name(const struct books *books, struct page_path *path, enum dimension dimension,
                const char *name)
{
    if (grouping_has(&books->census->request->grouping, dimension))
        path->names[dimension] = frames_intern(books->frames, name);
}

static uint32_t name_file(const struct books *books, struct mapped_file *file)
{
    uint32_t name = GPOINTER_TO_UINT(g_hash_table_lookup(books->file_names, file));
    if (!name) {
        name = frames_intern(books->frames, file_layouts_name(books->census->layouts, file));
        g_hash_table_insert(books->file_names, file, GUINT_TO_POINTER(name));
    }
    return name;
}

static void open_accounts(struct charge *charge, const struct page_path *process_path)
{
    const struct books *books = charge->books;
    const struct mapping *mapping = charge->mapping;
    bool by_file = grouping_has(&books->census->request->grouping, BY_FILE);
    bool by_mapping = grouping_has(&books->census->request->grouping, BY_MAPPING);
    const char *name = *mapping->name ? mapping->name : "[anon]";
    charge->border = charge->placement.file ? charge->placement.end : mapping->start;
    struct page_path path = *process_path;
    if (by_mapping) {
        g_autofree char *label = g_strdup_printf("%" PRIx64 "-%" PRIx64 " %s %s", mapping->start,
                                                 mapping->end, mapping->protection, name);
        path.names[BY_MAPPING] = frames_intern(books->frames, label);
    }
    if (by_mapping || by_file)
        path.protection = frames_intern(books->frames, mapping->protection);
    if (by_mapping || (by_file && charge->border < mapping->end))
        path.mapped_name = frames_intern(books->frames, mapping->name);
    charge->file = (struct account){path, charge->placement.layout};
    charge->rest = (struct account){path, NULL};
    if (by_file && charge->placement.file)
        charge->file.path.mapped_name = charge->file.path.names[BY_FILE] =
            name_file(books, charge->placement.file);
    if (charge->border < mapping->end)
        books_name(books, &charge->rest.path, BY_FILE, name);
}

static void set_sharers(struct charge *charge, const char *name)
{
    if (!charge->books->sharers)
        return;
    books_name(charge->books, &charge->file.path, BY_SHARERS, name);
    charge->rest.path.names[BY_SHARERS] = charge->file.path.names[BY_SHARERS];
}

static void post(const struct charge *charge, struct page_run range, const struct amounts *each,
                 typeof(ledger_charge_pages) *to_file)
{
    struct ledger *ledger = charge->books->ledger;
    uint64_t shift = charge->placement.address - charge->mapping->start;
    uint64_t border = CLAMP(charge->border, range.start, range.end);
    if (range.start < border)
        to_file(ledger, &charge->file, (struct page_run){range.start + shift, border + shift},
                each);
    if (border < range.end)
        ledger_charge_pages(ledger, &charge->rest, (struct page_run){0, range.end - border}, each);
}

/* For bytes whose place in the mapping is not known. */
static void post_lump(struct charge *charge, const struct amounts *bytes)
{
    const struct mapping *mapping = charge->mapping;
    struct account account = charge->border == mapping->end ? charge->file : charge->rest;
    if (!placement_is_one_piece(&charge->placement, mapping, mapping->start, mapping->end))
        account.layout = NULL;
    uint64_t at = account.layout ? charge->placement.address : 0;
    ledger_charge_pages(charge->books->ledger, &account, (struct page_run){at, at + 1}, bytes);
}

static struct page_run range_of(const struct charge *charge, const struct extent *extent)
{
    uint64_t page_size = charge->books->census->page_size, page = extent->page;
    return (struct page_run){page * page_size, (page + extent->count) * page_size};
}

static const struct frame_use *use_of(const struct charge *charge, const struct extent *extent)
{
    uint64_t key = frame_key(extent);
    return key ? frame_table_find(charge->books->census->frames, key) : NULL;
}

/* Counts the extents whose flags, of those in `mask`, are `flags`. */
static struct tally tally_pages(const struct charge *charge, uint64_t mask, uint64_t flags)
{
    struct tally tally = {0};
    for (size_t i = 0; i < charge->extent_count; i++) {
        const struct extent *extent = &charge->extents[i];
        if ((extent->word & mask) != flags)
            continue;
        struct page_run range = range_of(charge, extent);
        tally.hull = (struct page_run){tally.bytes ? tally.hull.start : range.start, range.end};
        tally.bytes += (double)(range.end - range.start);
        const struct frame_use *use = use_of(charge, extent);
        tally.chosen_shares += use ? (double)(range.end - range.start) / use->chosen : 0;
    }
    return tally;
}

/* The average share of some pages is as good as each one's own, if they all go to one row. */
static double average_share(const struct charge *charge, struct tally tally, double sum)
{
    bool known = tally.bytes && placement_is_one_piece(&charge->placement, charge->mapping,
                                                       tally.hull.start, tally.hull.end);
    return known ? CLAMP(sum / tally.bytes, 0, 1) : NAN;
}

static void hint_shared(struct charge *charge)
{
    const uint64_t mask = PAGEMAP_PRESENT | PAGEMAP_SOLE;
    struct tally shared = tally_pages(charge, mask, PAGEMAP_PRESENT);
    double sum = (double)charge->mapping->pss - tally_pages(charge, mask, mask).bytes;
    /* Rather than make a file's pss unknown, a .bss stays with the memory that it is joined to. */
    if (shared.bytes && isnan(average_share(charge, shared, sum)) &&
        grouping_depth(&charge->books->census->request->grouping) == LAYOUT_FILES)
        charge->placement = (struct placement){0};
    charge->hints.shared_pss = average_share(charge, shared, sum);
}

/* Returns the swap that smaps counts and page tables do not show, which is shared memory. */
static struct amounts hint_swap(struct charge *charge)
{
    const struct mapping *mapping = charge->mapping;
    struct tally swapped = tally_pages(charge, PAGEMAP_PRESENT, 0);
    struct amounts all = mapping_worth(mapping);
    double swap_pss = all.of[AMOUNT_SWAP_PSS], unseen = (double)mapping->swap - swapped.bytes;
    charge->hints.swap_is_sole = swap_pss == swapped.bytes;
    charge->hints.swap_is_chosen = fabs(swapped.chosen_shares - swap_pss) < SMAPS_PRECISION;
    charge->hints.swap_pss = average_share(charge, swapped, swap_pss);
    return unseen > 0 ? swap_worth(unseen, swapped.bytes ? 0 : swap_pss) : (struct amounts){0};
}

static const char *name_sharers(const struct charge *charge, uint64_t word,
                                const struct frame_use *use)
{
    if (!(word & PAGEMAP_PRESENT))
        return NOT_IN_RAM;
    if (word & PAGEMAP_SOLE || (use && MAX(use->mappers, use->chosen) == 1))
        return NOT_SHARED;
    return use ? sharers_name(charge->books->sharers, use) : SHARERS_UNKNOWN;
}

static void post_stretches(struct charge *charge)
{
    for (size_t i = 0; i < charge->extent_count; i++) {
        const struct extent *stretch = &charge->extents[i];
        const struct frame_use *use = use_of(charge, stretch);
        struct amounts each = page_worth(stretch->word, use, &charge->hints);
        if (charge->books->sharers) {
            set_sharers(charge, name_sharers(charge, stretch->word, use));
            each.of[AMOUNT_VM] = 1;
        }
        post(charge, range_of(charge, stretch), &each, ledger_charge_pages);
    }
}

/* With sharers, each page has brought its own address space, and the holes are left. */
static void post_address_space(struct charge *charge)
{
    const struct amounts each = {{[AMOUNT_VM] = 1}};
    struct page_run hole = {charge->mapping->start, charge->mapping->end};
    for (size_t i = 0; charge->books->sharers && i < charge->extent_count; i++) {
        struct page_run used = range_of(charge, &charge->extents[i]);
        post(charge, (struct page_run){hole.start, used.start}, &each, ledger_charge_pages);
        hole.start = used.end;
    }
    post(charge, hole, &each, ledger_charge_range);
}

void mapping_charge(const struct books *books, const struct page_path *path,
                    const struct process_pages *process, size_t index,
                    const struct extent *stretches, size_t count)
{
    struct charge charge = {
        .books = books,
        .mapping = &g_array_index(process->mappings, struct mapping, index),
        .placement = process->placements[index],
        .extents = stretches,
        .extent_count = count,
        .hints = {.shared_pss = NAN, .swap_pss = NAN},
    };
    struct amounts lump = {0};
    if (!census_needs_pages(books->census, process, index)) {
        lump = mapping_worth(charge.mapping);
    } else {
        if (books->census->detail == EXTENTS_FLAGS)
            hint_shared(&charge);
        if (charge.mapping->swap > 0)
            lump = hint_swap(&charge);
    }
    open_accounts(&charge, path);
    post_stretches(&charge);
    set_sharers(&charge, charge.mapping->flags & MAPPING_HUGETLB ? SHARERS_UNKNOWN : NOT_IN_RAM);
    if (amounts_any(&lump, books->census->request->amounts))
        post_lump(&charge, &lump);
    if (books->census->request->amounts & AMOUNT_BIT(AMOUNT_VM))
        post_address_space(&charge);
}
