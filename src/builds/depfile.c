#include "builds/depfile.h"

#include <string.h>

bool depfile_is_named_like_one(const char *path)
{
    static const char *const suffixes[] = {".d", ".dep", ".depfile", ".Po", ".Plo", NULL};
    const char *suffix = strrchr(path, '.');
    return suffix && g_strv_contains(suffixes, suffix);
}

static bool is_continuation(const char *text)
{
    return text[0] == '\\' && text[1] == '\n';
}

/* Returns what follows the word. */
static const char *read_word(const char *text, GString *word)
{
    g_string_truncate(word, 0);
    for (; *text && !g_ascii_isspace(*text) && !is_continuation(text); text++) {
        if ((text[0] == '\\' && text[1] && strchr(" #:", text[1])) || g_str_has_prefix(text, "$$"))
            text++;
        g_string_append_c(word, *text);
    }
    return text;
}

GPtrArray *depfile_read(struct graph *graph, const char *path)
{
    GPtrArray *prerequisites = g_ptr_array_new();
    g_autofree char *content = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &content, NULL, NULL))
        return prerequisites;
    g_autoptr(GString) word = g_string_new(NULL);
    bool is_past_colon = false;
    for (const char *text = content; *text;) {
        text = read_word(text, word);
        if (!word->len) {
            is_past_colon &= *text != '\n';
            text += is_continuation(text) ? 2 : 1;
        } else if (is_past_colon) {
            g_ptr_array_add(prerequisites, graph_target(graph, word->str));
        } else {
            is_past_colon = word->str[word->len - 1] == ':';
        }
    }
    return prerequisites;
}
