#include "view_sample.h"

#define MIB (1024 * 1024L)

static struct sample *sample_rss(const struct sample_row *rows)
{
    struct sample *sample = sample_of_recorder("snapshot");
    sample->recording->source = g_strdup("app.lens");
    sample->look.width = 80;
    sample_add_profile(sample->recording, "rss", sample_add_image(sample->recording, 7), 0, rows);
    return sample;
}

static void test_overview_names_kinds_and_owners(void)
{
    OWNED(sample)
    sample =
        sample_rss(ROWS({"heap;main;load@l.c:3;xmalloc", 30 * MIB},
                        {"heap-free;[holes];main;load@l.c:3;xmalloc", 40 * MIB},
                        {"heap-free;[free pages]", MIB}, {"file;/lib/a.so#r-xp;.text;f", 20 * MIB},
                        {"file;/lib/a.so#r-xp;.data", 8 * MIB}, {"stack;thread 7 (app)", MIB}));
    sample_add_profile(sample->recording, "heap", 0, 0, ROWS({"main;load", 1000}));
    const char *text = sample_overview(sample);
    assert_matches(text, "\\Aapp \\(pid 7\\): one snapshot\n +100 MiB  in RAM\n");
    assert_matches(text, "^ +41.0 MiB +41.0%  ████▉ +heap-free +malloc's");
    assert_matches(text, "pin them\n +40.0 MiB +40.0%  load  l.c:3 ← main$");
    assert_matches(text, "^Files\n +28.0 MiB +28.0%  /lib/a.so$");
    assert_matches(text, "^verdict: Fragmentation: 40.0 MiB");
    assert_matches(text, "^next: proclens report app.lens --format tree\n\\z");
}

static void test_verdicts(void)
{
    static const struct {
        int64_t holes, free_pages, blocks;
        const char *verdict;
    } cases[] = {
        {MIB, 0, 10, "The heap is 90.9% live data"},
        {0, 30 * MIB, 10, "The allocator keeps 30.0 MiB(?s:.*)malloc_trim"},
        {10 * MIB, 0, 10 * MIB / 16, "Small blocks"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        OWNED(sample)
        sample = sample_rss(ROWS({"heap;f", 10 * MIB}, {"heap-free;[holes];f", cases[i].holes},
                                 {"heap-free;[free pages]", cases[i].free_pages}));
        sample_add_profile(sample->recording, "heap", 0, 0, ROWS({"f", cases[i].blocks}));
        assert_matches(sample_overview(sample), cases[i].verdict);
    }
}

static void test_steady_growth_comes_first(void)
{
    static const int64_t cache[] = {0, 900, 100, 950, 200, 990};
    OWNED(sample) sample = sample_rss(ROWS({"heap;main;steady@s.c:1", MIB}));
    for (uint32_t i = 1; i < G_N_ELEMENTS(cache); i++)
        sample_add_profile(
            sample->recording, "rss", 0, i,
            ROWS({"heap;main;steady@s.c:1", MIB}, {"heap;main;leak;get@g.c:1", i * MIB},
                 {"heap;main;cache;get@g.c:1", cache[i] * MIB},
                 {"heap;main;jump@j.c:1", i > 2 ? 500 * MIB : 0}, {"anon;[other]", i * 4096L}));
    const char *text = sample_overview(sample);
    assert_matches(text, "steady growth first\n"
                         " +\\+5.00 MiB +1.00 MiB/s .*get  g.c:1 ← leak\n"
                         " +\\+20.0 KiB +4.00 KiB/s .*anon: \\[other\\]\n"
                         " +\\+500 MiB +in one jump .*jump  j.c:1 ← main\n"
                         " +\\+990 MiB +up and down .*get  g.c:1 ← cache\n\n");
    assert_matches(text, "\\+1.46 GiB  heap ");
    assert_matches(text, "^next: proclens report app.lens --base @1$");
}

static void test_process_that_ends_early(void)
{
    OWNED(sample) sample = sample_rss(ROWS({"heap;work", MIB}));
    uint32_t brief = sample_add_image(sample->recording, 8);
    uint32_t late = sample_add_image(sample->recording, 9);
    for (uint32_t i = 1; i < 4; i++)
        sample_add_profile(sample->recording, "rss", 0, i, ROWS({"heap;work", (i + 1) * MIB}));
    sample_add_profile(sample->recording, "rss", brief, 1, ROWS({"heap;work", 99 * MIB}));
    sample_add_profile(sample->recording, "rss", late, 3, ROWS({"stack;thread 9 (app)", 4096}));
    const char *text = sample_overview(sample);
    assert_matches(text, "^ +101 MiB │");
    assert_matches(text, "\\+3.00 MiB +1.00 MiB/s .*work$");
    assert_matches(
        text,
        "^Processes by rss\n.*pid 7  app\n.*pid 9  app\n\ngrowth: .*\n.*\nnote: 1 process ended");

    sample->query.process = "8";
    g_assert_cmpstr(sample_write(sample, "folded"), ==, "heap;work 103809024\n");
    sample->query.shown.snapshot = 4;
    g_autoptr(GError) error = NULL;
    g_assert_null(query_run(&sample->query, &error));
    g_assert_cmpstr(error->message, ==, "snapshot 4 of app.lens lacks process 8, last seen in 2");
}

static void test_top_says_the_kind(void)
{
    OWNED(sample)
    sample = sample_rss(ROWS({"heap;load", 50}, {"heap-free;[holes];load", 30},
                             {"file;/a.so#r-xp;.text;f", 15}, {"file;/a.so#r-xp;.text;g", 5}));
    assert_matches(
        sample_write(sample, "top"),
        "kind +name\n.*50.0%  heap +load\n.*30.0%  heap-free +load\n.*20.0%  file +/a.so\n");
    assert_matches(sample_write(sample, "csv"), "module,kind\n(?s:.*)^f,15,15,bytes,,,,file$");
}

static void test_metric_chooses_the_profile(void)
{
    OWNED(sample) sample = sample_rss(ROWS({"heap;f", 1}));
    sample->query.metric = "live";
    enum unit unit;
    g_assert_true(query_check(&sample->query, "snapshot", &unit, NULL));
    g_assert_false(query_check(&sample->query, "pages", &unit, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_null(query_run(&sample->query, &error));
    assert_matches(error->message, "no call stacks.*proclens heap");
    sample_add_profile(sample->recording, "heap", 0, 0, ROWS({"f", 2}));
    g_assert_cmpstr(sample_write(sample, "folded"), ==, "f 2\n");
    sample->query.metric = NULL;
    g_assert_cmpstr(sample_write(sample, "folded"), ==, "heap;f 1\n");
}

static struct column column_of(const int64_t *values, size_t count)
{
    struct column_writer writer = {0};
    for (size_t i = 0; i < count; i++)
        column_writer_add(&writer, values[i]);
    return column_writer_finish(&writer);
}

#define COLUMN(...) column_of((int64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((int64_t[]){__VA_ARGS__})))

/* Gives each function an address from the length of its name, in a module at the top of memory. */
static void place_frames(struct recording *recording)
{
    struct frames *frames = &recording->frames;
    struct module_place place = {0, frames_add_module(frames, (struct module){0}),
                                 0xffffffffffff0000};
    g_array_append_val(recording->module_places, place);
    for (uint32_t i = 1; i < frames->list->len; i++) {
        struct frame *frame = frames_get(frames, i);
        frame->module = frame->kind == FRAME_LABEL ? 0 : place.module;
        frame->address = strlen(frames_string(frames, frame->name));
    }
}

static void test_heap_dump(void)
{
    OWNED(sample) sample = sample_new(ROWS({"[stack cut];main;outer|in", 3}, {"main;outer|in", 4}));
    sample_add_profile(sample->recording, "mmap", 0, 0, ROWS({"main", 4096}));
    place_frames(sample->recording);
    sample->query.metric = "live";
    assert_matches(
        sample_write(sample, "heap_dump"),
        "\"total_allocated\": 4103,\n.*\n  \"num_stacks\": 2,\n  \"stacks\": \\{\n"
        "    \"1\": \\{\"l\": 4096, \"f\": \\[18446744073709486085\\]\\},\n"
        "    \"2\": \\{\"l\": 7, \"f\": \\[18446744073709486083, 18446744073709486085\\]");
    recording_add_block_table(sample->recording, (struct block_table){.starts = COLUMN(-4096, 16),
                                                                      .nodes = COLUMN(3, 2),
                                                                      .sizes = COLUMN(3, 4),
                                                                      .flags = COLUMN(1, 1)});
    sample->query.with_blocks = true;
    assert_matches(sample_write(sample, "heap_dump"),
                   "\"num_allocs\": 2,\n.*\n  \"allocs\": \\{\n"
                   "    \"fffffffffffff000\": \\{\"l\": 3, \"f\": 1, \"s\": \"2\"\\},\n"
                   "    \"fffffffffffff010\": \\{\"l\": 4, \"f\": 1, \"s\": \"2\"\\}\n");
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/snapshot/kinds-and-owners", test_overview_names_kinds_and_owners);
    g_test_add_func("/snapshot/verdicts", test_verdicts);
    g_test_add_func("/snapshot/steady-growth-comes-first", test_steady_growth_comes_first);
    g_test_add_func("/snapshot/process-that-ends-early", test_process_that_ends_early);
    g_test_add_func("/snapshot/top-says-the-kind", test_top_says_the_kind);
    g_test_add_func("/snapshot/metric-chooses-the-profile", test_metric_chooses_the_profile);
    g_test_add_func("/snapshot/heap-dump", test_heap_dump);
    return g_test_run();
}
