#include <jansson.h>

#include "base/text.h"
#include "view/style.h"
#include "view_sample.h"

static void test_recursion_counts_once(void)
{
    OWNED(sample) sample = sample_new(ROWS({"main;walk;visit;walk@w.c:7", 5}, {"main;walk", 2}));
    g_assert_cmpstr(sample_write(sample, "csv"), ==,
                    "name,self,total,unit,file,line,module\n"
                    "walk,7,7,bytes,w.c,7,\nmain,0,7,bytes,,,\nvisit,0,5,bytes,,,\n");
}

static void test_limits_keep_the_rest(void)
{
    OWNED(sample)
    sample = sample_new(ROWS({"main;a;deep", 60}, {"main;b", 30}, {"main;c", 6}, {"main;d", 4}));
    sample->look.limit = 5;
    g_assert_cmpstr(strstr(sample_write(sample, "tree"), "name\n"), ==,
                    "name\n"
                    "      100 B 100.0%             all\n"
                    "      100 B 100.0%             main\n"
                    "       60 B  60.0%             ├ a\n"
                    "       60 B  60.0%       60 B  │ deep\n"
                    "       30 B  30.0%       30 B  ├ b\n"
                    "       10 B  10.0%             └ [2 more]\n");
    sample->look.limit = 1;
    assert_matches(sample_write(sample, "top"), "deep\n +40 B +40.0% +\\[5 more\\]$");
}

static void test_names_shorten_templates_first(void)
{
    static const struct sample_row cases[] = {
        {"map<int, vector<pair<int, int> > >::operator<<", 46},
        {"map<int, vector<pair<…> > >::operator<<", 45},
        {"map<int, vector<…> >::operator<<", 38},
        {"map<…>::operator<<", 20},
        {"…::operator<<", 15},
        {"…::…ator<<", 10},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = style_name(cases[0].path, (size_t)cases[i].value);
        g_assert_cmpstr(name, ==, cases[i].path);
    }
}

static void test_deep_stacks_and_long_names_fit(void)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (int i = 0; i < 10000; i++)
        g_string_append_printf(path, "深さ%d\033[2J;", i % 7);
    g_autofree char *long_name = g_strnfill(100000, 'n');
    g_string_append(path, long_name);
    OWNED(sample) sample = sample_new(ROWS({path->str, 1}, {"other@some/long_file_name.c:1", 2}));
    g_assert_nonnull(strstr(sample_write(sample, "folded"), long_name));
    g_assert_nonnull(strstr(sample_write(sample, "json"), long_name));
    for (size_t i = 0; i < 6; i++) {
        sample->look.width = 40 + i / 2 * 40;
        g_assert_null(strchr(sample_write(sample, i % 2 ? "top" : "tree"), '\033'));
        for (char *rest = sample->text, *line; (line = strsep(&rest, "\n"));)
            g_assert_cmpuint(text_width(line), <=, sample->look.width);
    }
}

/* Checks that children add up and differ, and returns the node's total. */
static int64_t check_json_node(const json_t *node)
{
    int64_t sum = json_integer_value(json_object_get(node, "self"));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    size_t i;
    json_t *child;
    json_array_foreach(json_object_get(node, "children"), i, child)
    {
        g_assert_true(
            g_hash_table_add(names, (void *)json_string_value(json_object_get(child, "name"))));
        sum += check_json_node(child);
    }
    g_assert_cmpint(sum, ==, json_integer_value(json_object_get(node, "total")));
    return sum;
}

static int64_t sum_after(char *text, char separator)
{
    int64_t sum = 0;
    for (char *line; (line = strsep(&text, "\n")) && *line;)
        sum += g_ascii_strtoll(strchr(line, separator) + 1, NULL, 10);
    return sum;
}

/* Frames are single letters. Returns the total of the paths with `focus` and without `ignore`. */
static int64_t add_random_process(struct recording *recording, GRand *random, uint32_t snapshot,
                                  const char *focus, const char *ignore)
{
    struct sample_row rows[401] = {0};
    char paths[400][16] = {0};
    int64_t total = 0;
    for (int i = g_rand_int_range(random, 0, 400); i >= 0; i--) {
        for (int at = 0, length = 2 * g_rand_int_range(random, 0, 8) - 1; at < length; at++)
            paths[i][at] = at % 2 ? ";;|"[g_rand_int_range(random, 0, 3)]
                                  : (char)g_rand_int_range(random, 'a', 'i');
        rows[i] = (struct sample_row){paths[i], g_rand_int_range(random, -3, 9)};
        if ((!*focus || strstr(paths[i], focus)) && !(*ignore && strstr(paths[i], ignore)))
            total += rows[i].value;
    }
    sample_add(recording, 1, snapshot, rows);
    return total;
}

static void check_totals(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    OWNED(sample) sample = sample_new(ROWS({"a", 0}));
    const char *patterns[] = {seed & 1 ? "a" : "", seed & 2 ? "b" : "", seed & 4 ? "[a-d]" : ""};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (*patterns[i])
            filter_add(&sample->query.filter, 1 << i, patterns[i], NULL);
    int64_t base = add_random_process(sample->recording, random, 0, patterns[0], patterns[1]);
    int64_t expected = seed & 8 ? -base : 0;
    if (seed & 8)
        sample->query.base = (struct query_side){sample->recordings, .snapshot = 1};
    for (int i = 0; i < 6; i++)
        expected += add_random_process(sample->recording, random, 1, patterns[0], patterns[1]);

    json_t *json = json_loads(sample_write(sample, "json"), 0, NULL);
    g_assert_cmpint(check_json_node(json_object_get(json, "root")), ==, expected);
    json_decref(json);
    sample_write(sample, "csv");
    g_assert_cmpint(sum_after(sample->text, ','), ==, expected);
    sample_write(sample, "folded");
    for (char *row = sample->text; (row = strstr(row, "[no stack]"));)
        row[strlen("[no")] = '_';
    g_assert_cmpint(sum_after(sample->text, ' '), ==, expected);
}

static void test_totals_hold(void)
{
    for (guint32 seed = 0; seed < 64; seed++) {
        g_test_message("seed %u", seed);
        check_totals(seed);
    }
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/formats/recursion", test_recursion_counts_once);
    g_test_add_func("/formats/limits", test_limits_keep_the_rest);
    g_test_add_func("/formats/short-names", test_names_shorten_templates_first);
    g_test_add_func("/formats/deep-and-long", test_deep_stacks_and_long_names_fit);
    g_test_add_func("/formats/totals", test_totals_hold);
    return g_test_run();
}
