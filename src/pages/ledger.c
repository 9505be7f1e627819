#include "pages/ledger.h"

struct entry {
    struct account account;
    struct page_run range;
    struct amounts each;
};

struct ledger {
    const struct pages_request *request;
    uint64_t page_size;
    struct frames *frames;
    struct page_rows *rows;
    struct elf_layout *no_layout;
    GPtrArray *entries; /* in the order of their first charge, which decides how rows round */
    GHashTable *index;
    struct entry *last;
    struct {
        bool wanted;
        const char *text;
        uint32_t string;
    } recent[DIMENSION_COUNT];
};

static guint hash_entry(const void *item)
{
    const struct entry *entry = item;
    return page_path_hash(&entry->account.path) +
           (guint)((entry->range.start * 31 + entry->range.end) * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean equal_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->range.start == b->range.start && a->range.end == b->range.end &&
           a->account.layout == b->account.layout &&
           memcmp(&a->account.path, &b->account.path, sizeof a->account.path) == 0;
}

struct ledger *ledger_new(const struct pages_request *request, uint32_t page_size,
                          struct recording *recording)
{
    struct ledger *ledger = g_new(struct ledger, 1);
    *ledger = (struct ledger){
        .request = request,
        .page_size = page_size,
        .frames = &recording->frames,
        .rows = page_rows_new(request, recording),
        .no_layout = elf_layout_new_plain(NULL),
        .entries = g_ptr_array_new_with_free_func(g_free),
        .index = g_hash_table_new(hash_entry, equal_entries),
    };
    for (size_t i = 0; i < request->grouping.count; i++)
        ledger->recent[request->grouping.levels[i]].wanted = true;
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    page_rows_free(ledger->rows);
    elf_layout_free(ledger->no_layout);
    g_hash_table_unref(ledger->index);
    g_ptr_array_unref(ledger->entries);
    g_free(ledger);
}

static struct amounts *find_entry(struct ledger *ledger, const struct account *account,
                                  struct page_run range)
{
    struct entry key = {.account = *account, .range = range};
    if (ledger->last && equal_entries(ledger->last, &key))
        return &ledger->last->each;
    ledger->last = g_hash_table_lookup(ledger->index, &key);
    if (!ledger->last) {
        ledger->last = g_memdup2(&key, sizeof key);
        g_ptr_array_add(ledger->entries, ledger->last);
        g_hash_table_add(ledger->index, ledger->last);
    }
    return &ledger->last->each;
}

/* What lies in one span is all charged to that span's first byte. Returns the rest's start. */
static uint64_t charge_whole_pages_in_span(struct ledger *ledger, const struct account *account,
                                           struct page_run pages, const struct amounts *each)
{
    const struct elf_layout *layout = account->layout ?: ledger->no_layout;
    const struct layout_span *span = elf_layout_span(layout, elf_layout_find(layout, pages.start));
    uint64_t end = span[1].start >= pages.end ? pages.end : span[1].start & -ledger->page_size;
    if (end <= pages.start)
        return pages.start;
    amounts_add(find_entry(ledger, account, (struct page_run){span->start, span->start + 1}), each,
                (double)(end - pages.start));
    return end;
}

void ledger_charge_pages(struct ledger *ledger, const struct account *account,
                         struct page_run pages, const struct amounts *each)
{
    while (pages.start < pages.end) {
        uint64_t next = charge_whole_pages_in_span(ledger, account, pages, each);
        if (next == pages.start) {
            next += MIN(ledger->page_size, pages.end - next);
            ledger_charge_range(ledger, account, (struct page_run){pages.start, next}, each);
        }
        pages.start = next;
    }
}

void ledger_charge_range(struct ledger *ledger, const struct account *account,
                         struct page_run range, const struct amounts *each)
{
    amounts_add(find_entry(ledger, account, range), each, 1);
}

static void set_name(struct ledger *ledger, struct page_path *path, enum dimension dimension,
                     const char *text)
{
    if (!ledger->recent[dimension].wanted)
        return;
    if (ledger->recent[dimension].text != text) {
        ledger->recent[dimension].text = text;
        ledger->recent[dimension].string = frames_intern(ledger->frames, text);
    }
    path->names[dimension] = ledger->recent[dimension].string;
}

static void split_entry(struct ledger *ledger, const struct entry *entry)
{
    struct elf_layout *layout = entry->account.layout ?: ledger->no_layout;
    struct page_path path = entry->account.path;
    uint64_t at = entry->range.start;
    for (size_t i = elf_layout_find(layout, at); at < entry->range.end; i++) {
        const struct layout_span *span = elf_layout_span(layout, i);
        uint64_t end = MIN(span[1].start, entry->range.end);
        set_name(ledger, &path, BY_SEGMENT, span->segment);
        set_name(ledger, &path, BY_SECTION, span->section);
        set_name(ledger, &path, BY_SYMBOL, elf_layout_symbol(layout, i));
        amounts_add(page_rows_find(ledger->rows, &path), &entry->each, (double)(end - at));
        at = end;
    }
}

void ledger_settle(struct ledger *ledger)
{
    g_hash_table_remove_all(ledger->index);
    ledger->last = NULL;
    for (size_t i = 0; i < ledger->entries->len; i++) {
        g_autofree struct entry *entry = g_steal_pointer(&ledger->entries->pdata[i]);
        if (amounts_any(&entry->each, ledger->request->amounts))
            split_entry(ledger, entry);
    }
    g_ptr_array_set_size(ledger->entries, 0);
    page_rows_write(ledger->rows);
}
