#include <string.h>

#include "view/rules.h"

static const struct rule *rule_at(const struct rules *rules, size_t index)
{
    return &g_array_index(rules->trees[SUBJECT_STACKS]->rules, struct rule, index);
}

static void test_strings_are_pythons(void)
{
    static const char *const cases[][2] = {
        {"'a' \"b\" # c\n r'\\n'", "ab\\n"},
        {"('a'\n 'b')", "ab"},
        {"'\\.\\t\\x41\\101\\''", "\\.\tAA'"},
        {"r'\\''", "\\'"},
        {"\"\\u00e9\\ud83d\\ude00\\/\"", "é😀/"},
        {"u'''it's\n#'''", "it's\n#"},
        {"'a\\\r\nb'", "ab"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("[{'name': %s,},]", cases[i][0]);
        g_autoptr(GError) error = NULL;
        OWNED(rules) rules = rules_parse("r", text, strlen(text), &error);
        g_assert_no_error(error);
        g_assert_cmpstr(rule_at(rules, 1)->name, ==, cases[i][1]);
    }
}

static void assert_refused(const char *text, size_t size, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(rules_parse("r", text, size, &error));
    if (!g_pattern_match_simple(message, error->message))
        g_error("'%s' is not '%s'", error->message, message);
}

static void test_mistakes_have_a_place(void)
{
    static const char *const cases[][2] = {
        {"", "r:1:1: expected `[`, but the file ends"},
        {"{}", "r:1:1: expected a list of rules*"},
        {"[\r\n\t{'name': 'é', 'mmap_fil': ''}]", "r:2:16: unknown key 'mmap_fil'*'mmap_file'*"},
        {"[{'name': 'a'},\r{'name': 'a'}]", "r:2:10: duplicate name*'a'"},
        {"[{'name': 'Total-other'}]", "r:1:11: the name 'Total-other' is taken*"},
        {"[{'name': 'a', 'name': 'b'}]", "r:1:16: this rule has 'name' twice"},
        {"[{'stacktrace': 'a'}]", "r:1:2: this rule has no 'name'"},
        {"[{'name': 'a'} {'name': 'b'}]", "r:1:16: expected `,` or `]`, not `{`"},
        {"[{'name' 'a'}]", "r:1:13: expected `:`, not `}`"},
        {"[{'name': 'a\n'}]", "r:1:11: this string has no closing '"},
        {"[{'name': 'a'}", "r:1:1: this bracket has no closing ]"},
        {"[{'name': open('x')}]", "r:1:11: expected a string*, not `open`"},
        {"[{'name': ‘a’}]", "r:1:11: *typographic quote U+2018"},
        {"[{'name': 'caf\xe9'}]", "r:1:11: this string is not UTF-8*"},
        {"[{'name': '\\0'}]", "r:1:12: this escape names no character*"},
        {"[{'name': 'a', 'stacktrace': ['b', 'c)(']}]", "r:1:36: this is not a regular expr*"},
        {"[{'name': 'a', 'mmap_file': ['b', 'c']}]", "r:1:29: expected a regular expression*"},
        {"[{'name': 'a', 'mmap_file': 'b', 'stacktrace': 'c'}]", "r:1:48: *not both"},
        {"[] []", "r:1:4: expected the end of the file, not `[`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    assert_refused("[\0]\0", 4, "r is neither UTF-8 nor UTF-16 with a byte order mark");
}

static void test_limits(void)
{
    g_autofree char *brackets = g_strnfill(RULES_LARGEST_FILE + 1, '[');
    assert_refused(brackets, RULES_LARGEST_FILE, "r:1:67: brackets nest more than 66 deep");
    assert_refused(brackets, RULES_LARGEST_FILE + 1, "r is too large*");
    g_autoptr(GString) many = g_string_new("[");
    for (int i = 0; i <= RULES_MOST; i++)
        g_string_append_printf(many, "{'name': '%d'},\n", i);
    g_string_append_c(many, ']');
    assert_refused(many->str, many->len, "r:4097:1: there are more than 4096 rules");
}

static void test_windows_encodings(void)
{
    static const char text[] = "\xef\xbb\xbf# notes\r\n[\r\n\t{'name': 'Größe'},\r\n]\r\n";
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        gsize size;
        g_autofree char *bytes = g_convert(text, -1, encodings[i], "UTF-8", NULL, &size, NULL);
        OWNED(rules) rules = rules_parse("r", bytes, size, NULL);
        g_assert_cmpstr(rule_at(rules, 1)->name, ==, "Größe");
    }
}

static void test_every_cut_is_refused(void)
{
    static const char text[] =
        "[{'name': u'''\\ud83d\\ude00''', 'stacktrace': (r'a\\'', '\\x41')}]";
    OWNED(rules) whole = rules_parse("r", text, strlen(text), NULL);
    g_assert_cmpuint(rule_at(whole, 1)->filters[0].pattern_count, ==, 2);
    for (size_t size = 0; size < strlen(text); size++)
        assert_refused(text, size, "r:1:*");
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/rules/strings-are-pythons", test_strings_are_pythons);
    g_test_add_func("/rules/mistakes-have-a-place", test_mistakes_have_a_place);
    g_test_add_func("/rules/limits", test_limits);
    g_test_add_func("/rules/windows-encodings", test_windows_encodings);
    g_test_add_func("/rules/every-cut-is-refused", test_every_cut_is_refused);
    return g_test_run();
}
