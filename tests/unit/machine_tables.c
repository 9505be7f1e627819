/* What the end-to-end tests cannot build: another page size, and every field of a stat line. */
#include "machine/process.h"
#include "machine/smaps.h"
#include "view/maps_table.h"

static void test_stat_fields(void)
{
    struct process_stat stat;
    g_assert_true(process_stat_parse("9 (a) S 1\n() R 4 5 6 7 -1 2097152 10 11 12 13 14 15 16 17 "
                                     "-18 19 20 21 22 23 24 18446744073709551615 26 27 28\n",
                                     &stat));
    g_assert_cmpstr(stat.name, ==, "a) S 1\n(");
    g_assert_true(stat.state == 'R' && stat.parent_pid == 4 && stat.is_kernel_thread);
    g_assert_true(stat.minor_faults == 10 && stat.major_faults == 12 && stat.cpu_ticks == 14 + 15);
    g_assert_true(stat.threads == 20 && stat.start_ticks == 22 && stat.vm == 23);
    g_assert_true(stat.children_ticks == 16 + 17 && stat.code_start == 26 &&
                  stat.stack_start == 28);
    g_assert_false(process_stat_parse("9 (a) S 4 5", &stat));
    g_assert_false(process_stat_parse("9 (a)", &stat));
}

static void test_pages_of_16_kib(void)
{
    const char text[] = "4000-14000 rw-p 0 0:0 0 [one]\n14000-1c000 r--p 0 0:0 0 [two]\n";
    g_autoptr(GArray) mappings = smaps_parse(text, strlen(text), NULL);
    g_autoptr(GArray) resident = g_array_new(FALSE, FALSE, sizeof(struct page_run));
    g_array_append_val(resident, ((struct page_run){0xc000, 0x18000}));
    OWNED(table) table = maps_table_new(mappings, resident, 16384);
    g_autoptr(GString) written = g_string_new(NULL);
    table_write(table, TABLE_TEXT, &(struct output){.text = written});
    table_write(table, TABLE_JSON, &(struct output){.text = written});
    g_assert_true(g_pattern_match_simple("*  ··██  *[one]\n*  █·  *[two]\n*:[[2,2]]}*:[[0,1]]}*",
                                         written->str));
}

static void assert_shortened(const char *path, size_t width, const char *wanted)
{
    g_autoptr(GString) text = g_string_new(path);
    table_shorten_path(text, width);
    g_assert_cmpstr(text->str, ==, wanted);
}

static void test_a_path_keeps_its_last_part(void)
{
    assert_shortened("/usr/lib/libc.so.6", 18, "/usr/lib/libc.so.6");
    assert_shortened("/usr/lib/libc.so.6", 15, "/usr…/libc.so.6");
    assert_shortened("/usr/lib/libc.so.6", 7, "…/libc…");
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/stat/fields", test_stat_fields);
    g_test_add_func("/maps-table/16-kib", test_pages_of_16_kib);
    g_test_add_func("/table/paths", test_a_path_keeps_its_last_part);
    return g_test_run();
}
