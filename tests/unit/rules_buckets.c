#include "view/rules.h"
#include "view_sample.h"

static struct rules *use_rules(struct sample *sample, const char *text)
{
    g_autoptr(GError) error = NULL;
    struct rules *rules =
        *text == '[' ? rules_parse("r", text, strlen(text), &error) : rules_load(text, &error);
    g_assert_no_error(error);
    sample->query.rules = rules;
    return rules;
}

static void assert_fails(struct sample *sample, const char *pattern)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(query_run(&sample->query, &error));
    assert_matches(error->message, pattern);
}

static struct sample *sample_mappings(const struct sample_row *rows)
{
    struct sample *sample = sample_of_recorder("snapshot");
    sample_add_profile(sample->recording, "maps", sample_add_image(sample->recording, 1), 0, rows);
    return sample;
}

static void test_first_match_wins(void)
{
    OWNED(sample)
    sample = sample_mappings(
        ROWS({"#rw-p", 1}, {"#r-xp", 2}, {"/a.so#r-xp", 4}, {"/a.so#rw-p", 8}, {"/data#r--s", 16}));
    OWNED(rules)
    rules = use_rules(sample, "[{'name': 'Anon', 'mmap_file': '^$', 'children': ["
                              "    {'name': 'JIT', 'mmap_prot': 'r.x'}]},"
                              " {'name': 'Text', 'mmap_file': r'\\.so', 'mmap_prot': 'x'},"
                              " {'name': 'Code', 'mmap_prot': 'x'}]");
    g_assert_cmpstr(sample_write(sample, "folded"), ==,
                    "Total;Anon;Anon-other 1\nTotal;Anon;JIT 2\nTotal;Text 4\n"
                    "Total;Total-other 24\n");
    assert_matches(sample_write(sample, "json"),
                   "\"profile\":\"maps\".*\"Total\".*\"JIT\".*\"Anon-other\".*"
                   "\"Code\",\"self\":0.*\"Total-other\"");
    sample->query.profile = "rss";
    assert_fails(sample, "about mappings, and the rss profile is not");
}

static void test_stacks_match_leaf_first_with_gaps(void)
{
    OWNED(sample)
    sample = sample_new(ROWS({"outer;gap;inner", 1}, {"inner;outer", 2}, {"outer|inner", 4},
                             {"inner|outer", 8}, {"twice", 16}, {"twice;twice", 32},
                             {"f@net/a.c:1;g", 64}, {"", 128}));
    OWNED(rules)
    rules = use_rules(sample, "[{'name': 'Order', 'stacktrace': ['inner', '.*uter']},"
                              " {'name': 'Twice', 'stacktrace': ['twice', '(?x) tw ice # why']},"
                              " {'name': 'Net', 'source_path': '^net/', 'stacktrace': '^g$'}]");
    g_assert_cmpstr(sample_write(sample, "folded"), ==,
                    "Total;Net 64\nTotal;Order 5\nTotal;Total-other 154\nTotal;Twice 32\n");
    filter_add(&sample->query.filter, FILTER_IGNORE, "gap", NULL);
    filter_add(&sample->query.filter, FILTER_HIDE, "twice", NULL);
    g_assert_cmpstr(sample_write(sample, "folded"), ==,
                    "Total;Net 64\nTotal;Order 4\nTotal;Total-other 186\n");
}

static void test_runaway_pattern_is_stopped(void)
{
    g_autofree char *name = g_strnfill(100000, 'a');
    name[99998] = '-';
    OWNED(sample) sample = sample_new(ROWS({name, 1}));
    OWNED(rules) rules = use_rules(sample, "[{'name': 'a', 'stacktrace': '(a?){16}a{16}[bc]'}]");
    assert_fails(sample, "^r:1:30: this regular expression backtracks too much");
}

#define IN(directory) "f@" directory "/f.c:1;wrap@/w/w.c:1;get@/w/w.c:2"

static void test_heuristic_nests_directories(void)
{
    OWNED(sample)
    sample =
        sample_new(ROWS({IN("/r/a/foo/bar"), 10}, {IN("/r/a/foo/baz"), 20}, {IN("/r/a/foo/nah"), 1},
                        {IN("/r/b"), 3}, {IN("/r/b/s"), 22}, {IN("/r/b/t"), 18}, {IN("/r/w"), 2}));
    OWNED(rules) rules = use_rules(sample, "heuristic");
    assert_matches(sample_write(sample, "folded"), "^Total;/r/;w/ 2$");
    rules->heuristic_share = 0.05;
    g_assert_cmpstr(sample_write(sample, "folded"), ==,
                    "Total;/r/;/r/-other 2\n"
                    "Total;/r/;a/foo/;a/foo/-other 1\n"
                    "Total;/r/;a/foo/;bar/ 10\n"
                    "Total;/r/;a/foo/;baz/ 20\n"
                    "Total;/r/;b/;b/-other 3\n"
                    "Total;/r/;b/;s/ 22\n"
                    "Total;/r/;b/;t/ 18\n");
}

static void test_heuristic_votes_and_depth(void)
{
    OWNED(sample)
    sample =
        sample_new(ROWS({"a@/most/a.c:1;b@/most/b.c:1;" IN("/few"), 10},
                        {"__libc_start_main@../csu/s.c:1;main;leaf@/short/l.c:1", 20}, {"bare", 30},
                        {IN("/1"), 5}, {IN("/1/2"), 6}, {IN("/1/2/3"), 7}, {IN("/1/2/3/4"), 8}));
    OWNED(rules) rules = use_rules(sample, "heuristic");
    g_assert_cmpstr(sample_write(sample, "folded"), ==,
                    "Total;/1/;/1/-other 5\nTotal;/1/;2/;2/-other 6\nTotal;/1/;2/;3/ 15\n"
                    "Total;/most/ 10\nTotal;/short/ 20\nTotal;Total-other 30\n");
}

static void test_built_in_rules(void)
{
    OWNED(sample)
    sample = sample_mappings(ROWS({"[heap]#rw-p", 1}, {"/system/lib64/libc.so#r-xp", 2},
                                  {"[anon:dalvik-main space]#rw-p", 4}, {"/memfd:x#rw-s", 8}));
    OWNED(rules) desktop = use_rules(sample, "linux");
    g_assert_cmpstr(sample_write(sample, "folded"), ==,
                    "Total;Anonymous;Writable 4\nTotal;Heap 1\nTotal;Libraries;Code 2\n"
                    "Total;Shared memory;memfd 8\n");
    OWNED(rules) android = use_rules(sample, "android");
    g_assert_cmpstr(sample_write(sample, "folded"), ==,
                    "Total;Code;System native 2\nTotal;Java runtime;Objects 4\n"
                    "Total;Native heap 1\nTotal;Shared memory;Shared memory-other 8\n");
    sample_add_profile(sample->recording, "heap", 0, 0, ROWS({"main;sqlite3Malloc", 9}));
    sample->query.metric = "live";
    g_assert_cmpstr(sample_write(sample, "folded"), ==, "Total;SQLite 9\n");
}

static void test_buckets_over_a_series(void)
{
    OWNED(sample) sample = sample_mappings(ROWS({"/gone#r--p", 50}, {"#rw-p", 100}));
    for (uint32_t snapshot = 1; snapshot < 4; snapshot++)
        sample_add_profile(sample->recording, "maps", 0, snapshot,
                           ROWS({"#rw-p", 100 + 100 * snapshot}));
    OWNED(rules) rules = use_rules(sample, "[{'name': 'Files', 'mmap_file': '^/'}]");
    sample->query.series_length = SIZE_MAX;
    g_assert_cmpstr(sample_write(sample, "csv"), ==,
                    "name,self,total,unit,file,line,module,path,"
                    "snapshot_1,snapshot_2,snapshot_3,snapshot_4\n"
                    "Total,0,400,bytes,,,,Total,150,200,300,400\n"
                    "Files,0,0,bytes,,,,Total;Files,50,0,0,0\n"
                    "Total-other,400,400,bytes,,,,Total;Total-other,100,200,300,400\n");
    assert_matches(sample_write(sample, "top"), "^  Files +0 B +0.0% +50 B +0 B +0 B +0 B$");
    sample->look.width = 56;
    assert_matches(sample_write(sample, "top"),
                   "^  Total-other +400 B 100.0% +100 B  ▂▄▆█ +400 B$");
    sample->query.base = (struct query_side){sample->recordings, .snapshot = 1};
    assert_matches(sample_write(sample, "json"),
                   "\"total\":250.*\\{\"number\":4,\"time\":3000000000\\}\\].*"
                   "\"Files\",\"self\":-50,\"total\":-50,\"series\":\\[50,0,0,0\\]");
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/rules/first-match-wins", test_first_match_wins);
    g_test_add_func("/rules/stacks-match-leaf-first", test_stacks_match_leaf_first_with_gaps);
    g_test_add_func("/rules/runaway-pattern-is-stopped", test_runaway_pattern_is_stopped);
    g_test_add_func("/rules/heuristic-nests-directories", test_heuristic_nests_directories);
    g_test_add_func("/rules/heuristic-votes-and-depth", test_heuristic_votes_and_depth);
    g_test_add_func("/rules/built-in", test_built_in_rules);
    g_test_add_func("/rules/buckets-over-a-series", test_buckets_over_a_series);
    return g_test_run();
}
