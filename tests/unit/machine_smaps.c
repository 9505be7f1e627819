/* The smaps parser, and what is made of its mappings: the `maps` profile and the stored tables. */
#include <sys/sysmacros.h>
#include <unistd.h>

#include "machine/process.h"
#include "machine/process_choice.h"
#include "machine/smaps.h"
#include "profile/maps_profile.h"
#include "recording/file.h"

#define AT(mappings, index) (&g_array_index(mappings, struct mapping, index))

static const char sample[] = "4000-c000 r-xp 00004000 103:0a 77   /a b\\012c (deleted)\n"
                             "Rss: 32 kB\nPss: 16 kB\nPss_Anon: 16 kB\nNewField:\tany text\n"
                             "VmFlags: rd ex nr\n"
                             "c000-10000 rw-p 00000000 00:00 0 \n"
                             "Rss: 0 kB\nShared_Hugetlb: 4 kB\nPrivate_Hugetlb: 12 kB\n"
                             "VmFlags: rd ht \n"
                             "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0 [vsyscall]";

static GArray *parse_sample(void)
{
    return smaps_parse(sample, strlen(sample), NULL);
}

static void assert_is_sample(const GArray *mappings)
{
    g_assert_cmpuint(mappings->len, ==, 3);
    const struct mapping *file = AT(mappings, 0), *huge = AT(mappings, 1);
    g_assert_cmpstr(file->name, ==, "/a b\nc");
    g_assert_cmpstr(file->protection, ==, "r-xp");
    g_assert_cmphex(file->flags, ==, MAPPING_DELETED | MAPPING_NO_RESERVE);
    g_assert_cmphex(file->device, ==, makedev(0x103, 10));
    g_assert_cmpuint(file->inode, ==, 77);
    g_assert_cmphex(file->offset, ==, 0x4000);
    g_assert_cmpint(file->pss, ==, 16384);
    g_assert_cmpint(file->swap, ==, METRIC_UNKNOWN);
    g_assert_cmpstr(huge->name, ==, "");
    g_assert_cmphex(huge->flags, ==, MAPPING_HUGETLB);
    g_assert_cmpint(huge->hugetlb, ==, 16384);
    g_assert_cmphex(AT(mappings, 2)->end, ==, 0xffffffffff601000);
}

static void test_fields(void)
{
    g_autoptr(GArray) mappings = parse_sample();
    assert_is_sample(mappings);
}

static void test_every_prefix_parses_or_names_a_line(void)
{
    for (size_t size = 1; size < strlen(sample); size++) {
        g_autofree char *exact = g_memdup2(sample, size);
        g_autoptr(GError) error = NULL;
        g_autoptr(GArray) mappings = smaps_parse(exact, size, &error);
        g_assert_true(mappings || g_str_has_prefix(error->message, "line "));
    }
}

static void test_own_process(void)
{
    int fd = process_open_memory(machine_here(), getpid(), NULL);
    g_autoptr(GArray) mappings = smaps_read(fd, true, NULL);
    g_autoptr(GArray) threads = process_threads(fd);
    struct image image = process_describe(getpid(), fd);
    close(fd);
    const char *holder = NULL;
    for (size_t i = 0; i < mappings->len; i++)
        if (AT(mappings, i)->start <= (uintptr_t)sample && AT(mappings, i)->rss > 0 &&
            (uintptr_t)sample < AT(mappings, i)->end)
            holder = AT(mappings, i)->name;
    g_assert_cmpstr(holder, ==, image.executable);
    g_assert_cmpint(image.parent_pid, ==, getppid());
    g_assert_cmpint(g_array_index(threads, int, 0), ==, getpid());
    image_clear(&image);
}

static struct mapping_table *add_sample(struct recording *recording)
{
    if (!recording->images->len)
        recording_add_image(recording, (struct image){0});
    struct mapping_table table = {
        .snapshot = recording_add_snapshot(recording, (struct snapshot){0}),
        .page_size = 16384,
        .mappings = parse_sample(),
    };
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct page_run));
    g_array_append_val(runs, ((struct page_run){0x4000, 0xc000}));
    table.resident = page_runs_pack(runs, table.page_size);
    recording_add_maps_profile(recording, &table);
    uint32_t index = recording_add_mapping_table(recording, table);
    return &g_array_index(recording->mapping_tables, struct mapping_table, index);
}

static void test_a_series_shares_its_frames(void)
{
    OWNED(recording) recording = recording_new("snapshot");
    add_sample(recording);
    add_sample(recording);
    const struct frames *frames = &recording->frames;
    g_assert_cmpuint(frames->list->len, ==, 1 + 3);
    g_assert_cmpstr(frames_string(frames, frames_get(frames, 1)->file), ==, "/a b\nc");
    g_assert_cmpstr(frames_string(frames, frames_get(frames, 2)->name), ==, "[anon]");
    g_assert_cmpstr(frames_string(frames, frames_get(frames, 2)->file), ==, "");
    g_assert_cmpstr(frames_string(frames, frames_get(frames, 2)->attributes), ==, "rw-p");
}

static struct recording *save_and_read(const struct recording *recording, GError **error)
{
    OWNED(recording_writer) writer = recording_writer_open("tables.lens", NULL);
    g_assert_true(recording_writer_finish(writer, recording, NULL));
    struct recording *copy = recording_read("tables.lens", error);
    unlink("tables.lens");
    return copy;
}

static struct column column_of(int64_t value)
{
    struct column_writer writer = {0};
    column_writer_add(&writer, value);
    return column_writer_finish(&writer);
}

static void test_tables_are_stored(void)
{
    OWNED(recording) recording = recording_new("snapshot");
    add_sample(recording);
    recording_add_block_table(recording,
                              (struct block_table){0, 0, 0, column_of(0x4010), column_of(1),
                                                   column_of(24), column_of(BLOCK_MALLOC)});
    g_array_append_val(recording->module_places, ((struct module_place){.bias = 1ULL << 63}));
    OWNED(recording) copy = save_and_read(recording, NULL);
    const struct mapping_table *table = (void *)copy->mapping_tables->data;
    assert_is_sample(table->mappings);
    g_autoptr(GArray) runs = page_runs_unpack(&table->resident, table->page_size, NULL);
    g_assert_cmphex(g_array_index(runs, struct page_run, 0).end, ==, 0xc000);
    g_autofree int64_t *sizes =
        column_unpack(&g_array_index(copy->block_tables, struct block_table, 0).sizes, NULL);
    g_assert_cmpint(*sizes, ==, 24);
    g_assert_cmphex(g_array_index(copy->module_places, struct module_place, 0).bias, ==,
                    1ULL << 63);
}

static void test_damaged_tables_are_refused(void)
{
    for (int damage = 0; damage < 5; damage++) {
        OWNED(recording) recording = recording_new("snapshot");
        struct mapping_table *table = add_sample(recording);
        if (damage == 0)
            table->page_size = 0;
        else if (damage == 1)
            table->image = 1;
        else if (damage == 2)
            AT(table->mappings, 1)->start = 0x8000;
        else if (damage == 3)
            recording_add_block_table(recording, (struct block_table){.starts = column_of(1)});
        else
            g_array_append_val(recording->module_places, ((struct module_place){.module = 1}));
        g_autoptr(GError) error = NULL;
        g_assert_null(save_and_read(recording, &error));
        g_assert_nonnull(strstr(error->message, "is damaged"));
    }
}

static void test_sizes_that_would_overflow_a_sum_are_refused(void)
{
    static const char text[] = "1000-2000 rw-p 00000000 00:00 0\n"
                               "Rss: 8 kB\nSwap: 9007199254740991 kB\n";
    g_autoptr(GError) error = NULL;
    g_assert_null(smaps_parse(text, strlen(text), &error));
    g_assert_nonnull(strstr(error->message, "line 3: Swap brings"));
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/smaps/fields", test_fields);
    g_test_add_func("/smaps/prefixes", test_every_prefix_parses_or_names_a_line);
    g_test_add_func("/smaps/huge", test_sizes_that_would_overflow_a_sum_are_refused);
    g_test_add_func("/smaps/own-process", test_own_process);
    g_test_add_func("/maps-profile/series", test_a_series_shares_its_frames);
    g_test_add_func("/tables/stored", test_tables_are_stored);
    g_test_add_func("/tables/damaged", test_damaged_tables_are_refused);
    return g_test_run();
}
