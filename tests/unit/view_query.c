#include "base/error.h"
#include "view_sample.h"

#define assert_folded(sample, expected)                                                            \
    g_assert_cmpstr(sample_write(sample, "folded"), ==, expected)

static void assert_refused(struct sample *sample, int code, const char *pattern)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(query_run(&sample->query, &error));
    g_assert_error(error, PROCLENS_ERROR, code);
    assert_matches(error->message, pattern);
}

static void test_frames_merge_by_name_or_line(void)
{
    OWNED(sample)
    sample = sample_new(ROWS({"main@m.c:1;load@src/l.c:5", 1}, {"main@m.c:1;idle", 0},
                             {"main@m.c:1|load@src/l.c:9", 2}, {"", 4}));
    assert_folded(sample, "[no stack] 4\nmain;load 3\n");
    assert_matches(sample_write(sample, "top"), "load  l.c:9$");
    sample->query.detail = VIEW_BY_LINE;
    assert_folded(sample,
                  "[no stack] 4\nmain (m.c:1);load (l.c:5) 1\nmain (m.c:1);load (l.c:9) 2\n");
}

static void test_filters(void)
{
    static const struct {
        enum filter_action action;
        const char *pattern, *expected;
    } cases[] = {
        {FILTER_FOCUS, "^parse$", "main;parse;grow 1\n"},
        {FILTER_FOCUS, "draw\\.c", "main;paint;grow 2\n"},
        {FILTER_FOCUS, "\\xff", "odd\xff 4\n"},
        {FILTER_FOCUS, "nothing", ""},
        {FILTER_IGNORE, "parse|odd", "main;paint;grow 2\n"},
        {FILTER_HIDE, "^pa", "main;grow 3\nodd\xff 4\n"},
        {FILTER_HIDE, "grow|odd", "[hidden] 4\nmain;paint 2\nmain;parse 1\n"},
        {FILTER_HIDE, "draw", "main;paint;grow 2\nmain;parse;grow 1\nodd\xff 4\n"},
        {FILTER_HIDE, "ui/", "main;grow 2\nmain;parse;grow 1\nodd\xff 4\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        OWNED(sample)
        sample = sample_new(
            ROWS({"main;parse|grow", 1}, {"main;paint@ui/draw.c:3;grow", 2}, {"odd\xff", 4}));
        g_assert_true(filter_add(&sample->query.filter, cases[i].action, cases[i].pattern, NULL));
        assert_folded(sample, cases[i].expected);
    }
}

static void test_processes_and_snapshots(void)
{
    OWNED(sample) sample = sample_new(ROWS({"a", 1}, {"same", 5}, {"gone", 3}));
    sample_add(sample->recording, 100, 1, ROWS({"a", 10}, {"same", 5}));
    sample_add(sample->recording, 200, 1, ROWS({"a", 100}));
    assert_folded(sample, "a 110\nsame 5\n");
    sample->query.process = "100";
    sample->query.base = (struct query_side){sample->recordings, .snapshot = 1};
    assert_folded(sample, "a 9\ngone -3\n");
    g_assert_null(strstr(sample_write(sample, "json"), "same"));
    sample->query.process = "app";
    assert_folded(sample, "a 109\ngone -3\n");
    sample->query.shown.snapshot = 3;
    assert_refused(sample, ERROR_USAGE, "no snapshot 3: it has 2");
    sample->query.process = "7";
    assert_refused(sample, ERROR_USAGE, "no process .* '7'");
}

static struct column column_of(const int64_t *values, size_t count)
{
    struct column_writer writer = {0};
    for (size_t i = 0; i < count; i++)
        column_writer_add(&writer, values[i]);
    return column_writer_finish(&writer);
}

#define COLUMN(...) column_of((int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / 8)

static void test_moment_on_a_timeline(void)
{
    OWNED(sample) sample = sample_new(ROWS({"early", 0}, {"late", 0}));
    sample->recording->duration = 50;
    g_array_index(sample->recording->images, struct image, 0).ended = 40;
    recording_add_timeline(sample->recording,
                           (struct timeline){g_strdup("heap"), g_strdup("live"), 0, 0,
                                             COLUMN(10, 20), COLUMN(7, 9), COLUMN(1, 2),
                                             COLUMN(1, 0, 1), COLUMN(7, -7, 9)});
    static const struct sample_row moments[] = {
        {"", 9}, {"early 7\n", 10}, {"early 7\n", 19}, {"late 9\n", 40}, {"", 41}};
    sample->query.shown.at_time = true;
    for (size_t i = 0; i < G_N_ELEMENTS(moments); i++) {
        sample->query.shown.time = moments[i].value;
        assert_folded(sample, moments[i].path);
    }
    sample->query.metric = "peak";
    assert_refused(sample, ERROR_USAGE, "'peak' over time");
    sample->query.shown.time = 51;
    assert_refused(sample, ERROR_USAGE, "ends at 50 ns");
}

static void test_unknown_is_never_zero(void)
{
    OWNED(sample) sample = sample_new(ROWS({"main;a", METRIC_UNKNOWN}, {"main;b", 2}));
    assert_matches(sample_write(sample, "json"), "\"main\",\"self\":0,\"total\":null");
    assert_matches(sample_write(sample, "csv"), "^a,,,bytes");
    assert_matches(sample_write(sample, "tree"), "unknown +unknown +└ a$");
    assert_folded(sample, "main;b 2\n");
    sample->query.metric = "resident";
    assert_matches(sample_write(sample, "top"), "heap resident: unknown");
    sample->query.base.recordings = sample->recordings;
    assert_matches(sample_write(sample, "json"), "\"unit\":\"bytes\",\"total\":null");
}

static void test_all_metrics_are_those_measured(void)
{
    OWNED(sample) sample = sample_new(ROWS({"main", 2}));
    sample->query.all_metrics = true;
    sample->query.metric = "temporary";
    OWNED(view) view = query_run(&sample->query, NULL);
    g_assert_cmpuint(view->metric_count, ==, 6);
    g_assert_cmpstr(view->metrics[0].name, ==, "temporary");
    g_assert_cmpint(view->metrics[5].total[0], ==, 2);
}

static void test_notes_are_grouped(void)
{
    OWNED(sample) sample = sample_new(ROWS({"main", 1}));
    for (int pid = 1; pid <= 500; pid++)
        recording_add_note(sample->recording, NOTE_INCOMPLETE,
                           sample_add(sample->recording, 1000 + pid, 0, ROWS({"main", 1})),
                           "static");
    assert_matches(sample_write(sample, "top"), "^incomplete: 500 processes \\(app\\): static\n\n");
    assert_matches(sample_write(sample, "json"), "\"incomplete\":true,\"estimated\":false");
    sample->query.process = "1001";
    assert_matches(sample_write(sample, "tree"), "^incomplete: app \\(pid 1001\\): static$");
    sample->query.process = "100";
    assert_matches(sample_write(sample, "json"), "\"incomplete\":false");
}

static void test_damage_is_an_error(void)
{
    OWNED(sample) sample = sample_new(ROWS({"main", 1}));
    sample->recording->source = g_strdup("bad.lens");
    struct profile *profile = &g_array_index(sample->recording->profiles, struct profile, 0);
    column_clear(&profile->nodes);
    profile->nodes = COLUMN(2);
    assert_refused(sample, ERROR_FAILED, "^bad.lens: .*damaged");
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/query/merge", test_frames_merge_by_name_or_line);
    g_test_add_func("/query/filters", test_filters);
    g_test_add_func("/query/processes-and-snapshots", test_processes_and_snapshots);
    g_test_add_func("/query/timeline", test_moment_on_a_timeline);
    g_test_add_func("/query/unknown", test_unknown_is_never_zero);
    g_test_add_func("/query/all-metrics", test_all_metrics_are_those_measured);
    g_test_add_func("/query/notes", test_notes_are_grouped);
    g_test_add_func("/query/damage", test_damage_is_an_error);
    return g_test_run();
}
