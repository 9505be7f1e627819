#include "probe/pagemap.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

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

static int scan(int fd, uint64_t start, uint64_t end, uint64_t unwanted,
                struct scan_region *regions, size_t count, uint64_t most_pages)
{
    struct scan_request request = {
        .size = sizeof request,
        .start = start,
        .end = end,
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

static void probe_scan(void)
{
    static const uint64_t choices[] = {SCAN_ZERO_PAGE | SCAN_GUARD, SCAN_ZERO_PAGE, 0};
    int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    struct scan_region region;
    const uint64_t *choice = choices;
    while (*choice && scan(fd, 0, (uint64_t)getpagesize(), *choice, &region, 1, 0) < 0)
        choice++;
    unwanted_categories = *choice;
    close(fd);
}

bool pagemap_can_scan(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe_scan);
    return unwanted_categories != 0;
}

bool pagemap_is_alive(int fd)
{
    uint64_t word;
    return pread(fd, &word, sizeof word, 0) == sizeof word;
}

int pagemap_scan_runs(int fd, uint64_t start, uint64_t end, pagemap_run_visitor *visit,
                      void *context)
{
    struct scan_region regions[REGIONS_AT_ONCE];
    while (start < end && start < PAGEMAP_KERNEL_HALF) {
        int count = scan(fd, start, end, unwanted_categories, regions, REGIONS_AT_ONCE, 0);
        if (count < 0)
            return errno;
        for (int i = 0; i < count; i++)
            visit(context, regions[i].start, regions[i].end,
                  !(regions[i].categories & SCAN_PRESENT));
        start = count == REGIONS_AT_ONCE ? regions[count - 1].end : end;
    }
    return 0;
}

static bool has_pages(const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] & (PAGEMAP_PRESENT | PAGEMAP_SWAPPED))
            return true;
    return false;
}

/* A read makes up a word for each page of a hole, where a scan steps over missing tables. */
static uint64_t skip_hole(int fd, uint64_t start, uint64_t end)
{
    struct scan_region first;
    int count = pagemap_can_scan() ? scan(fd, start, end, unwanted_categories, &first, 1, 1) : -1;
    if (count < 0)
        return start;
    return count ? first.start : end;
}

static size_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

int pagemap_read_words(int fd, uint64_t start, uint64_t end, pagemap_visitor *visit, void *context)
{
    uint64_t words[PAGEMAP_BATCH], page_size = (uint64_t)getpagesize();
    while (start < end && start < PAGEMAP_KERNEL_HALF) {
        size_t wanted = smaller((end - start) / page_size, PAGEMAP_BATCH);
        ssize_t size =
            pread(fd, words, wanted * sizeof *words, (off_t)(start / page_size * sizeof *words));
        if (size <= 0)
            return size < 0 ? errno : pagemap_is_alive(fd) ? 0 : ESRCH;
        size_t count = (size_t)size / sizeof *words, tail = smaller(count, PAGEMAP_BATCH / 8);
        if (has_pages(words, count) && !visit(context, start, words, count))
            break;
        start += count * page_size;
        if (start < end && !has_pages(words + count - tail, tail))
            start = skip_hole(fd, start, end);
    }
    return 0;
}
