/* The accounting of states that a test cannot make: swap, hugetlb, KSM and 16 KiB pages. */
#include "machine/smaps.h"
#include "pages/accounting.h"
#include "view/query.h"

#define PAGE INT64_C(16384)
#define SHARED PAGEMAP_PRESENT
#define SOLE (PAGEMAP_PRESENT | PAGEMAP_SOLE)

/* Ten pages from page 1. */
#define MAPPING(name, rss, pss, swap, swap_pss)                                                    \
    "4000-2c000 rw-p 00000000 00:00 0 " name "\nRss: " #rss " kB\nPss: " #pss                      \
    " kB\nPss_Anon: 999 kB\nPrivate_Clean: 0 kB\nPrivate_Dirty: 0 kB\nAnonymous: " #rss            \
    " kB\nSwap: " #swap " kB\nSwapPss: " #swap_pss " kB\nNovel: 5 kB\n"

static struct pages_request request = {.grouping = {{BY_FILE}, 1}, .amounts = ALL_AMOUNTS};

/* `extents` ends with one whose count is 0. */
static void add_process(struct census *census, const char *smaps, const struct extent *extents)
{
    struct process_pages process = {
        .image.name = g_strdup("test"),
        .mappings = smaps_parse(smaps, strlen(smaps), NULL),
        .placements = g_new0(struct placement, 1),
        .extents.list = g_array_new(FALSE, FALSE, sizeof *extents),
    };
    for (; extents->count; extents++)
        g_array_append_vals(process.extents.list, extents, 1);
    frame_table_add(census->frames, process.extents.list);
    census->chosen_count = g_array_append_val(census->processes, process)->len;
}

static int64_t total(struct census *census, const char *metric)
{
    OWNED(recording) recording = recording_new("pages");
    recording_add_snapshot(recording, (struct snapshot){0});
    accounting_run(census, recording);
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    OWNED(view)
    view = query_run(&(struct query){.shown.recordings = recordings, .metric = metric}, NULL);
    return view->metrics[0].total[0];
}

static void test_swap_of_one_process(void)
{
    OWNED(census) census = census_new(&request, PAGE, EXTENTS_FRAMES);
    add_process(census, MAPPING("", 32, 32, 48, 48),
                (struct extent[]){{SOLE, 1, 2}, {PAGEMAP_SWAPPED | 32, 5, 3}, {0}});
    g_assert_cmpint(total(census, "vm"), ==, 10 * PAGE);
    g_assert_cmpint(total(census, "pss"), ==, 2 * PAGE);
    g_assert_cmpint(total(census, "written"), ==, 2 * PAGE);
    g_assert_cmpint(total(census, "swap"), ==, 3 * PAGE);
    g_assert_cmpint(total(census, "swap_pss"), ==, 3 * PAGE);
    const char *const sums[] = {"mapped", "sole_mapped", "effective_mapped", "exclusive"};
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
        g_assert_cmpint(total(census, sums[i]), ==, 5 * PAGE);
}

static void test_swap_shared_since_a_fork(void)
{
    OWNED(census) census = census_new(&request, PAGE, EXTENTS_FRAMES);
    add_process(census, MAPPING("", 0, 0, 48, 32),
                (struct extent[]){{PAGEMAP_SWAPPED | 32, 1, 3}, {0}});
    g_assert_cmpint(total(census, "swap_pss"), ==, 2 * PAGE);
    g_assert_cmpint(total(census, "sole_mapped"), ==, METRIC_UNKNOWN);
    g_assert_cmpint(total(census, "exclusive"), ==, METRIC_UNKNOWN);

    add_process(census, MAPPING("", 0, 0, 32, 16),
                (struct extent[]){{PAGEMAP_SWAPPED | 32, 1, 2}, {0}});
    g_assert_cmpint(total(census, "swap"), ==, 5 * PAGE);
    g_assert_cmpint(total(census, "swap_pss"), ==, 3 * PAGE);
    g_assert_cmpint(total(census, "sole_mapped"), ==, PAGE);
    g_assert_cmpint(total(census, "exclusive"), ==, 3 * PAGE);
}

static void test_swap_that_page_tables_do_not_show(void)
{
    OWNED(census) census = census_new(&request, PAGE, EXTENTS_FRAMES);
    add_process(census, MAPPING("/dev/shm/x", 0, 0, 64, 0), (struct extent[]){{0}});
    g_assert_cmpint(total(census, "swap"), ==, 4 * PAGE);
    g_assert_cmpint(total(census, "swap_pss"), ==, 0);
    g_assert_cmpint(total(census, "sole_mapped"), ==, METRIC_UNKNOWN);
}

static void test_swap_without_root(void)
{
    OWNED(census) census = census_new(&request, PAGE, EXTENTS_FLAGS);
    add_process(census, MAPPING("", 32, 8, 48, 24), (struct extent[]){{0}});
    g_assert_cmpint(total(census, "pss"), ==, PAGE / 2);
    g_assert_cmpint(total(census, "mapped"), ==, 5 * PAGE);
    g_assert_cmpint(total(census, "effective_mapped"), ==, 2 * PAGE);
    g_assert_cmpint(total(census, "sole_mapped"), ==, METRIC_UNKNOWN);
}

static void test_hugetlb(void)
{
    OWNED(census) census = census_new(&request, PAGE, EXTENTS_FRAMES);
    add_process(census,
                MAPPING("", 0, 0, 0, 0) "Shared_Hugetlb: 32 kB\nPrivate_Hugetlb: 64 kB\n"
                                        "VmFlags: rd wr ht\n",
                (struct extent[]){{0}});
    g_assert_cmpint(total(census, "hugetlb"), ==, 6 * PAGE);
    g_assert_cmpint(total(census, "mapped"), ==, 0);
    g_assert_cmpint(total(census, "pss"), ==, 0);
}

/* KSM has merged three of the process's pages into one frame. */
static void test_merged_pages(void)
{
    OWNED(census) census = census_new(&request, PAGE, EXTENTS_FRAMES);
    add_process(
        census, MAPPING("", 48, 16, 0, 0),
        (struct extent[]){{SHARED | 77, 1, 1}, {SHARED | 77, 2, 1}, {SHARED | 77, 9, 1}, {0}});
    frame_table_find(census->frames, 77)->mappers = 3;
    g_assert_cmpint(total(census, "rss"), ==, 3 * PAGE);
    g_assert_cmpint(total(census, "pss"), ==, PAGE);
    g_assert_cmpint(total(census, "uss"), ==, 0);
    g_assert_cmpint(total(census, "exclusive"), ==, PAGE);
    frame_table_find(census->frames, 77)->mappers = 4;
    g_assert_cmpint(total(census, "pss"), ==, 3 * PAGE / 4);
    g_assert_cmpint(total(census, "exclusive"), ==, 0);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/pages/swap-of-one-process", test_swap_of_one_process);
    g_test_add_func("/pages/swap-shared-since-a-fork", test_swap_shared_since_a_fork);
    g_test_add_func("/pages/swap-of-shared-memory", test_swap_that_page_tables_do_not_show);
    g_test_add_func("/pages/swap-without-root", test_swap_without_root);
    g_test_add_func("/pages/hugetlb", test_hugetlb);
    g_test_add_func("/pages/merged-pages", test_merged_pages);
    return g_test_run();
}
