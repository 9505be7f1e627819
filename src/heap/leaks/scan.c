#include "heap/leaks/scan.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "heap/leaks/dead_memory.h"
#include "heap/leaks/holders.h"
#include "heap/leaks/losses.h"
#include "heap/leaks/own_suppressions.h"

#define MOST_TRIES 3

struct scan {
    struct heap_image *image;
    struct namer *namer;
    const struct suppressions *suppressions;
    const struct heap_ending *ending; /* or NULL */
    GError *failure;
};

static struct page_run find_libc_data(const GArray *mappings)
{
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        const char *name = text_base_name(mapping->name);
        if (mapping->protection[1] == 'w' &&
            (g_str_has_prefix(name, "libc.so.6") || g_str_has_prefix(name, "libc-2.")))
            return (struct page_run){mapping->start, mapping->end};
    }
    return (struct page_run){0};
}

static gboolean find_leaks(const struct scan *scan, struct leak_findings *findings, GError **error)
{
    if (heap_read_summary(scan->image->state_fd).sample_bytes)
        return fail(error, ERROR_FAILED,
                    "its heap is sampled, and a scan needs every block; track it without --sample");
    OWNED(heap_tap) tap = heap_tap_new(scan->image, scan->namer);
    OWNED(links) graph = links_new();
    OWNED(still) still = still_new(tap, scan->ending, error);
    if (!still)
        return FALSE;
    bool adds_up = heap_tap_walk(tap, links_add_blocks, graph);
    if (tap->summary.gate & HEAP_GATE_STOPPED)
        return fail(error, ERROR_FAILED, "its tracking has stopped");
    if (!adds_up)
        return fail(error, ERROR_BUSY,
                    "its live blocks do not add up to their stacks' totals: a "
                    "thread was stopped inside the allocator, or proclens was held up");
    if (!still_find_pages(still, tap, error))
        return FALSE;
    image_names_update(scan->image, scan->namer);
    g_autoptr(GArray) dead = dead_memory_find(still, tap);
    struct links_rules rules = {dead, find_libc_data(still->target->mappings),
                                scan->image->head->uses_slack};
    if (!links_connect(graph, &still->memory, rules, error))
        return FALSE;
    g_autofree char *own = own_suppressions_read(still, tap, &findings->lacks_own_suppressions);
    OWNED(suppressions) extended = own ? suppressions_extend(scan->suppressions, own) : NULL;
    OWNED(site_facts) sites = site_facts_new(tap, extended ?: scan->suppressions);
    g_autofree uint32_t *holders = holders_find(graph, still, tap, sites, findings);
    losses_count(graph, holders, findings);
    findings->remark = scan->ending ? NULL : g_strdup(still->why_held);
    findings->is_partial = !heap_tap_is_complete(tap);
    findings->has_old_heap = tap->summary.inherited_break != 0;
    return TRUE;
}

static void *run_scan(void *context)
{
    struct scan *scan = context;
    find_leaks(scan, scan->image->leaks, &scan->failure);
    return NULL;
}

static void start_findings(struct heap_image *image)
{
    g_clear_pointer(&image->leaks, leak_findings_free);
    image->leaks = leak_findings_new();
}

static uint32_t ending_step(const struct heap_image *image)
{
    return __atomic_load_n(&image->head->ending.step, __ATOMIC_ACQUIRE);
}

void leaks_scan(struct heap_image *image, struct namer *namer,
                const struct suppressions *suppressions)
{
    uint32_t step = image->is_foreign ? HEAP_RUNNING : ending_step(image);
    if (image->leaks && step == HEAP_SCANNED)
        return;
    struct heap_ending *shared = &image->head->ending, ending = *shared;
    struct scan scan = {image, namer, suppressions, step == HEAP_SCAN_QUEUED ? &ending : NULL,
                        NULL};
    start_findings(image);
    for (int tries = 0; tries < MOST_TRIES &&
                        (!tries || g_error_matches(scan.failure, PROCLENS_ERROR, ERROR_BUSY));
         tries++) {
        g_clear_error(&scan.failure);
        g_thread_join(g_thread_new("tracer", run_scan, &scan));
    }
    image->leaks->is_of_ending = scan.ending != NULL;
    image->leaks->failure = scan.failure ? g_strdup(scan.failure->message) : NULL;
    g_clear_error(&scan.failure);
    if (scan.ending && __sync_bool_compare_and_swap(&shared->step, HEAP_SCAN_QUEUED, HEAP_SCANNED))
        syscall(SYS_futex, &shared->step, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void leaks_conclude(struct heap_image *image)
{
    uint32_t step = ending_step(image);
    if (image->leaks && (!image->leaks->is_of_ending || step == HEAP_SCANNED))
        return;
    start_findings(image);
    image->leaks->failure = g_strdup(
        step == HEAP_SCAN_GIVEN_UP
            ? "it did not wait for the scan, since proclens was stopped"
            : "it ended before a scan: by a signal, by a raw system call, or while attached");
}
