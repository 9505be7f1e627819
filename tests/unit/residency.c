/* The resident runs of this process's own memory, against its smaps. */
#include <sys/mman.h>
#include <unistd.h>

#include "machine/process.h"
#include "machine/residency.h"
#include "machine/smaps.h"

#define PAGE ((size_t)getpagesize())
#define HUGE_PAGE ((size_t)2 << 20)
#define GUARD_INSTALL 102

static volatile char *make_region(size_t size, int advice)
{
    char *around = mmap(NULL, size + 2 * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *start = around + HUGE_PAGE - (uintptr_t)around % HUGE_PAGE;
    g_assert_cmpint(mprotect(start, size, PROT_READ | PROT_WRITE), ==, 0);
    madvise(start, size, advice);
    return start;
}

static GArray *resident_runs(const volatile char *address)
{
    int fd = process_open(getpid());
    g_autoptr(GArray) mappings = smaps_read(fd, true, NULL);
    for (guint i = mappings->len; i-- > 0;)
        if (g_array_index(mappings, struct mapping, i).start != (uintptr_t)address)
            g_array_remove_index(mappings, i);
    struct residency residency;
    g_assert_true(residency_read(fd, mappings, &residency, NULL));
    close(fd);
    int64_t sum = 0;
    for (size_t i = 0; i < residency.resident->len; i++) {
        struct page_run run = g_array_index(residency.resident, struct page_run, i);
        sum += (int64_t)(run.end - run.start);
    }
    g_assert_cmpint(sum, ==, g_array_index(mappings, struct mapping, 0).rss);
    g_assert_cmpuint(residency.swapped->len, ==, 0);
    g_assert_true(residency.exact);
    GArray *runs = g_array_ref(residency.resident);
    residency_clear(&residency);
    return runs;
}

static void test_written_among_read(void)
{
    volatile char *start = make_region(6000 * PAGE, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < 6000; page++)
        if (start[page * PAGE] == 0 && page % 3 == 1)
            start[page * PAGE] = 1;
    g_autoptr(GArray) runs = resident_runs(start);
    g_assert_cmpuint(runs->len, ==, 2000);
    for (size_t i = 0; i < runs->len; i++)
        g_assert_cmpuint(g_array_index(runs, struct page_run, i).start, ==,
                         (uintptr_t)start + (3 * i + 1) * PAGE);
}

static void test_huge_pages(void)
{
    volatile char *start = make_region(3 * HUGE_PAGE, MADV_HUGEPAGE);
    start[HUGE_PAGE] = (char)(1 + start[0] + start[2 * HUGE_PAGE]);
    g_autoptr(GArray) runs = resident_runs(start);
    g_assert_cmpuint(runs->len, ==, 1);
    g_assert_cmpuint(g_array_index(runs, struct page_run, 0).start, ==,
                     (uintptr_t)start + HUGE_PAGE);
}

static void test_guard_pages(void)
{
    volatile char *start = make_region(3 * PAGE, MADV_NOHUGEPAGE);
    start[0] = start[2 * PAGE] = 1;
    madvise((char *)start + PAGE, PAGE, GUARD_INSTALL);
    g_autoptr(GArray) runs = resident_runs(start);
    g_assert_cmpuint(runs->len, ==, 2);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/residency/written-among-read", test_written_among_read);
    g_test_add_func("/residency/huge-pages", test_huge_pages);
    g_test_add_func("/residency/guard-pages", test_guard_pages);
    return g_test_run();
}
