#include "machine/pagemap.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"

#define WORDS_AT_ONCE 4096
#define REGIONS_AT_ONCE 512

/* The interface of Linux 6.7, which older headers lack. */
struct scan_request {
    uint64_t size, flags, start, end, walk_end, regions, region_count, most_pages;
    uint64_t inverted, all_of, any_of, reported;
};

struct scan_region {
    uint64_t start, end, categories;
};

enum scan_category {
    SCAN_PRESENT = 1 << 3,
    SCAN_SWAPPED = 1 << 4,
    SCAN_ZERO_PAGE = 1 << 5,
    SCAN_GUARD = 1 << 8,
};

#define SCAN_IOCTL _IOWR('f', 16, struct scan_request)

static uint64_t unwanted_categories; /* those that this kernel knows; 0 if it cannot scan */

static int scan(int fd, struct page_run range, uint64_t unwanted, struct scan_region *regions,
                size_t count, uint64_t most_pages)
{
    struct scan_request request = {
        .size = sizeof request,
        .start = range.start,
        .end = range.end,
        .regions = (uintptr_t)regions,
        .region_count = count,
        .most_pages = most_pages,
        .inverted = unwanted,
        .all_of = unwanted,
        .any_of = SCAN_PRESENT | SCAN_SWAPPED,
        .reported = SCAN_PRESENT | SCAN_SWAPPED,
    };
    return ioctl(fd, SCAN_IOCTL, &request);
}

static void *probe_scan(void *unused)
{
    static const uint64_t choices[] = {SCAN_ZERO_PAGE | SCAN_GUARD, SCAN_ZERO_PAGE};
    int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    struct page_run first_page = {0, (uint64_t)getpagesize()};
    struct scan_region region;
    for (size_t i = 0; fd >= 0 && !unwanted_categories && i < G_N_ELEMENTS(choices); i++)
        if (scan(fd, first_page, choices[i], &region, 1, 0) >= 0)
            unwanted_categories = choices[i];
    if (fd >= 0)
        close(fd);
    return unused;
}

bool pagemap_can_scan(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, probe_scan, NULL);
    return unwanted_categories != 0;
}

int pagemap_open(int process_fd, GError **error)
{
    int fd = openat(process_fd, "pagemap", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail_errno(error, "cannot open the process's page tables");
    return fd;
}

gboolean pagemap_check_alive(int fd, GError **error)
{
    uint64_t word;
    return pread(fd, &word, sizeof word, 0) == sizeof word ||
           fail(error, ERROR_FAILED, "the process ended while its pages were read");
}

void page_runs_append(GArray *runs, struct page_run run, uint64_t floor)
{
    struct page_run *last = runs->len ? &g_array_index(runs, struct page_run, runs->len - 1) : NULL;
    if (last && last->end == run.start && last->start >= floor)
        last->end = run.end;
    else
        g_array_append_val(runs, run);
}

gboolean pagemap_scan(int fd, struct page_run range, GArray *resident, GArray *swapped,
                      GError **error)
{
    struct scan_region regions[REGIONS_AT_ONCE];
    while (range.start < range.end && range.start < PAGEMAP_KERNEL_HALF) {
        int count = scan(fd, range, unwanted_categories, regions, REGIONS_AT_ONCE, 0);
        if (count < 0)
            return fail_errno(error, "cannot scan the process's page tables");
        for (int i = 0; i < count; i++) {
            GArray *runs = regions[i].categories & SCAN_PRESENT ? resident : swapped;
            if (runs)
                page_runs_append(runs, (struct page_run){regions[i].start, regions[i].end}, 0);
        }
        range.start = count == REGIONS_AT_ONCE ? regions[count - 1].end : range.end;
    }
    return TRUE;
}

static bool has_pages(const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] & (PAGEMAP_PRESENT | PAGEMAP_SWAPPED))
            return true;
    return false;
}

/* A read makes up a word for each page of a hole, where a scan steps over missing tables. */
static uint64_t skip_hole(int fd, struct page_run range)
{
    struct scan_region first;
    int count = pagemap_can_scan() ? scan(fd, range, unwanted_categories, &first, 1, 1) : -1;
    if (count < 0)
        return range.start;
    return count ? first.start : range.end;
}

gboolean pagemap_walk(int fd, struct page_run range, pagemap_visitor *visit, void *context,
                      GError **error)
{
    uint64_t words[WORDS_AT_ONCE], page_size = (uint64_t)getpagesize();
    while (range.start < range.end && range.start < PAGEMAP_KERNEL_HALF) {
        size_t wanted = MIN((range.end - range.start) / page_size, WORDS_AT_ONCE);
        ssize_t size = pread(fd, words, wanted * sizeof *words,
                             (off_t)(range.start / page_size * sizeof *words));
        if (size < 0)
            return fail_errno(error, "cannot read the process's page tables");
        if (size == 0)
            return pagemap_check_alive(fd, error);
        size_t count = (size_t)size / sizeof *words, tail = MIN(count, WORDS_AT_ONCE / 8);
        if (has_pages(words, count) && !visit(context, range.start, words, count))
            break;
        range.start += count * page_size;
        if (range.start < range.end && !has_pages(words + count - tail, tail))
            range.start = skip_hole(fd, range);
    }
    return TRUE;
}
