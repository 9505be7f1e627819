#include "machine/pagemap.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "machine/remote/page_runs.h"
#include "machine/remote/process.h"
#include "probe/page_frames.h"

static gboolean check(int cause, const char *verb, GError **error)
{
    if ((errno = cause) == ESRCH)
        return fail(error, ERROR_FAILED, "the process ended while its pages were read");
    return !cause || fail_errno(error, "cannot %s the process's page tables", verb);
}

static int open_remote(struct pagemap *pagemap, int process_fd, const char *reading)
{
    PROCESS_FD fd = remote_process_with(process_fd, (const char *[]){reading, NULL});
    struct run_reader reader = {.page_size = pagemap->page_size};
    if (!remote_process_find(fd, reading, &reader.bytes))
        return errno;
    pagemap->runs = g_array_new(FALSE, FALSE, sizeof(struct remote_run));
    for (struct remote_run run; run_reader_next(&reader, &run);)
        g_array_append_val(pagemap->runs, run);
    return 0;
}

gboolean pagemap_open(struct pagemap *pagemap, int process_fd, enum pagemap_use use, GError **error)
{
    const struct machine_facts *facts = machine_facts(process_machine(process_fd));
    *pagemap = (struct pagemap){-1, NULL, facts->page_size, facts->can_scan, facts->frames_visible};
    if (process_is_remote(process_fd))
        return check(
            open_remote(pagemap, process_fd, use == PAGEMAP_TO_SCAN ? READ_RUNS : READ_WORDS),
            "read", error);
    pagemap->fd = openat(process_fd, "pagemap", O_RDONLY | O_CLOEXEC);
    return check(pagemap->fd < 0 ? errno : 0, "open", error);
}

void pagemap_clear(struct pagemap *pagemap)
{
    if (pagemap->fd >= 0)
        close(pagemap->fd);
    g_clear_pointer(&pagemap->runs, g_array_unref);
}

gboolean pagemap_check_alive(const struct pagemap *pagemap, GError **error)
{
    return pagemap->runs || pagemap_is_alive(pagemap->fd) || check(ESRCH, NULL, error);
}

/* The agent leaves out those that we would ask about. */
bool pagemap_is_zero(const struct pagemap *pagemap, uint64_t word)
{
    return !pagemap->runs && page_frame_is_zero(word & PAGEMAP_FRAME);
}

void page_runs_append(GArray *runs, struct page_run run, uint64_t floor)
{
    struct page_run *last = runs->len ? &g_array_index(runs, struct page_run, runs->len - 1) : NULL;
    if (last && last->end == run.start && last->start >= floor)
        last->end = run.end;
    else
        g_array_append_val(runs, run);
}

/* Takes the part of a run that comes first in `range`, with at most `most` pages. */
static bool take_run(const struct pagemap *pagemap, struct page_run *range, size_t *next,
                     uint64_t most, struct remote_run *part)
{
    const struct remote_run *runs = (const struct remote_run *)pagemap->runs->data;
    uint64_t first = range->start / pagemap->page_size, end = range->end / pagemap->page_size;
    size_t low = *next, high = pagemap->runs->len;
    for (size_t middle = MIN(low + 1, high - 1); low < high; middle = low + (high - low) / 2)
        if (runs[middle].page + runs[middle].count <= first)
            low = middle + 1;
        else
            high = middle;
    if (low == pagemap->runs->len || MAX(first, runs[low].page) >= end)
        return false;
    *part = runs[*next = low];
    uint64_t skipped = MAX(first, part->page) - part->page;
    part->page += skipped;
    part->word += part->word & PAGEMAP_FRAME ? skipped : 0;
    part->count = MIN(MIN(part->count - skipped, end - part->page), most);
    range->start = (part->page + part->count) * pagemap->page_size;
    return true;
}

static void add_run(void *lists, uint64_t start, uint64_t end, bool swapped)
{
    page_runs_append(((GArray **)lists)[swapped], (struct page_run){start, end}, 0);
}

gboolean pagemap_scan(const struct pagemap *pagemap, struct page_run range, GArray *resident,
                      GArray *swapped, GError **error)
{
    GArray *lists[] = {resident, swapped};
    if (!pagemap->runs)
        return check(pagemap_scan_runs(pagemap->fd, range.start, range.end, add_run, lists), "scan",
                     error);
    size_t next = 0;
    for (struct remote_run run; take_run(pagemap, &range, &next, UINT64_MAX, &run);)
        add_run(lists, run.page * pagemap->page_size, range.start, !(run.word & PAGEMAP_PRESENT));
    return TRUE;
}

gboolean pagemap_walk(const struct pagemap *pagemap, struct page_run range, pagemap_visitor *visit,
                      void *context, GError **error)
{
    if (!pagemap->runs)
        return check(pagemap_read_words(pagemap->fd, range.start, range.end, visit, context),
                     "read", error);
    uint64_t words[PAGEMAP_BATCH];
    size_t next = 0;
    for (struct remote_run run; take_run(pagemap, &range, &next, PAGEMAP_BATCH, &run);) {
        uint64_t step = (run.word & PAGEMAP_FRAME) != 0;
        for (size_t i = 0; i < run.count; i++)
            words[i] = run.word + i * step;
        if (!visit(context, run.page * pagemap->page_size, words, run.count))
            break;
    }
    return TRUE;
}
