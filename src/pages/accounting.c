#include "pages/accounting.h"

#include "base/parallel.h"
#include "base/text.h"
#include "pages/mapping_charge.h"
#include "pages/stretches.h"

struct joining {
    const struct census *census;
    GArray **stretches; /* for each chosen process; NULL if it was not read */
};

static void join_pages(void *context, size_t index)
{
    const struct joining *joining = context;
    const struct process_pages *process = census_process(joining->census, index);
    if (process->outcome == PROCESS_READ)
        joining->stretches[index] = stretches_make(joining->census, process);
}

static const char *program_of(const struct image *image)
{
    return image->executable && *image->executable ? text_base_name(image->executable)
                                                   : image->name;
}

static void account_for_process(struct books *books, const struct process_pages *process,
                                const GArray *extents, struct recording *recording)
{
    g_autofree char *label =
        g_strdup_printf("%s (pid %d)", process->image.name, process->image.pid);
    struct page_path path = {
        .image = books->census->request->by_image ? recording->images->len : NO_IMAGE,
    };
    books_name(books, &path, BY_PROCESS, label);
    books_name(books, &path, BY_USER, process->user);
    books_name(books, &path, BY_PROGRAM, program_of(&process->image));
    books_name(books, &path, BY_CGROUP, process->cgroup);
    for (size_t i = 0, first = 0, end = 0; i < process->mappings->len; i++, first = end) {
        uint64_t end_page =
            g_array_index(process->mappings, struct mapping, i).end / books->census->page_size;
        while (end < extents->len && g_array_index(extents, struct extent, end).page < end_page)
            end++;
        mapping_charge(books, &path, process, i,
                       first < end ? &g_array_index(extents, struct extent, first) : NULL,
                       end - first);
    }
    /* The sharers' names still need the original. */
    struct image copy = process->image;
    copy.machine = g_strdup(copy.machine);
    copy.name = g_strdup(copy.name);
    copy.rules = g_strdup(copy.rules);
    copy.executable = g_strdup(copy.executable);
    copy.arguments = g_strdupv(copy.arguments);
    recording_add_image(recording, copy);
}

void accounting_run(struct census *census, struct recording *recording)
{
    const struct pages_request *request = census->request;
    OWNED(ledger) ledger = ledger_new(request, census->page_size, recording);
    OWNED(sharers)
    sharers = grouping_has(&request->grouping, BY_SHARERS) ? sharers_new(census) : NULL;
    g_autoptr(GHashTable) file_names = g_hash_table_new(NULL, NULL);
    struct books books = {census, ledger, sharers, &recording->frames, file_names};
    /* Processes times symbols is too many rows to keep, so they go as soon as they are whole. */
    bool one_at_a_time =
        request->grouping.levels[0] == BY_PROCESS &&
        (request->by_image || grouping_depth(&request->grouping) == LAYOUT_SYMBOLS);
    g_autofree GArray **stretches = g_new0(GArray *, census->chosen_count);
    parallel_for(census->chosen_count, join_pages, &(struct joining){census, stretches});
    for (size_t i = 0; i < census->chosen_count; i++) {
        progress_report(request->progress, "adding up pages", i, census->chosen_count);
        g_autoptr(GArray) own = stretches[i];
        if (!own)
            continue;
        account_for_process(&books, census_process(census, i), own, recording);
        if (one_at_a_time)
            ledger_settle(ledger);
    }
    ledger_settle(ledger);
}
