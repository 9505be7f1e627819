#include "base/text.h"

#include <jansson.h>

static void test_escaping(void)
{
    static const struct {
        void (*append)(GString *, const char *);
        const char *text, *expected;
    } cases[] = {
        {text_append_terminal, "a\033[2J\n\x7f", "a\\x1b[2J\\x0a\\x7f"},
        {text_append_terminal, "日本\xff\xe6\x97", "日本\\xff\\xe6\\x97"},
        {text_append_terminal, "\xc2\x9b\xe2\x80\xac", "\\xc2\\x9b\\xe2\\x80\\xac"},
        {text_append_folded, "[u8; 4]\t\xff", "[u8\\x3b 4]\\x09\xff"},
        {text_append_json, "\"\\\n\xff日", "\"\\\"\\\\\\u000a\\\\xff日\""},
        {text_append_xml, "<a b=\"&'\">\x01", "&lt;a b=&quot;&amp;&#39;&quot;&gt;\\x01"},
        {text_append_csv, "f<a, \"b\">", "\"f<a, \"\"b\"\">\""},
        {text_append_csv, "=SUM(A1,A2)", "\"'=SUM(A1,A2)\""},
        {text_append_csv, " @cmd\r", "' @cmd\\x0d"},
        {text_append_shell, "./a-1.lens", "./a-1.lens"},
        {text_append_shell, "", "''"},
        {text_append_shell, "$x y", "'$x y'"},
        {text_append_shell, "a'\n", "$'a\\'\\x0a'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        cases[i].append(out, cases[i].text);
        g_assert_cmpstr(out->str, ==, cases[i].expected);
    }
}

static void test_any_bytes_become_valid(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        char bytes[9] = "";
        for (size_t i = 0; i < sizeof bytes - 1; i++)
            bytes[i] = (char)g_rand_int_range(random, 1, 256);
        g_autofree char *shown = text_for_terminal(bytes);
        g_assert_true(g_utf8_validate(shown, -1, NULL));
        g_autoptr(GString) quoted = g_string_new(NULL);
        text_append_json(quoted, bytes);
        json_t *parsed = json_loads(quoted->str, JSON_DECODE_ANY, NULL);
        g_assert_true(json_is_string(parsed));
        json_decref(parsed);
    }
}

static void test_widths(void)
{
    g_assert_cmpuint(text_width("a日e\xcc\x81"), ==, 4);
    for (size_t width = 0; width < 14; width++) {
        g_autoptr(GString) text = g_string_new("日本語のname");
        text_elide_middle(text, width);
        g_assert_cmpuint(text_width(text->str), <=, width);
        g_assert_cmpuint(text_width(text->str) + 1, >=, MIN(width, 12));
    }
    g_autoptr(GString) text = g_string_new("abcdef");
    text_elide_end(text, 4);
    text_append_integer(text, INT64_MIN);
    g_assert_cmpstr(text->str, ==, "abc…-9223372036854775808");
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/text/escaping", test_escaping);
    g_test_add_func("/text/any-bytes", test_any_bytes_become_valid);
    g_test_add_func("/text/widths", test_widths);
    return g_test_run();
}
