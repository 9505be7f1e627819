#include "base/suggest.h"

#include <stdint.h>
#include <string.h>

#include "base/error.h"

enum {
    LONGEST_NAME = 40,
    MOST_LISTED = 12,
};

/* Insertions, deletions, replacements, and swaps of neighbours. */
static size_t count_edits(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b), edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
    if (rows > LONGEST_NAME || columns > LONGEST_NAME)
        return SIZE_MAX;
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                best = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
                best = MIN(best, edits[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[rows][columns];
}

const char *suggest_name(const char *typed, const GPtrArray *names)
{
    size_t length = strlen(typed), letters = length - strspn(typed, "-");
    size_t fewest = letters < 6 ? 2 : 3;
    const char *best = NULL;
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        size_t edits = letters >= 3 && g_str_has_prefix(name, typed) ? 1 : count_edits(typed, name);
        if (edits < fewest) {
            fewest = edits;
            best = name;
        }
    }
    return best;
}

gboolean fail_unknown(GError **error, const char *what, const char *typed, const GPtrArray *names)
{
    g_autoptr(GString) advice = g_string_new(NULL);
    const char *likely = suggest_name(typed, names);
    if (likely)
        g_string_printf(advice, "; did you mean '%s'?", likely);
    else if (names->len <= MOST_LISTED)
        for (size_t i = 0; i < names->len; i++)
            g_string_append_printf(advice, "%s%s", i ? ", " : "; choose from ",
                                   (const char *)names->pdata[i]);
    return fail(error, ERROR_USAGE, "unknown %s '%s'%s", what, typed, advice->str);
}

gboolean check_known(GError **error, const char *what, const char *typed, const char *known)
{
    g_auto(GStrv) words = g_strsplit(known, " ", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char **word = words; *word; word++)
        if (**word)
            g_ptr_array_add(names, *word);
    return g_ptr_array_find_with_equal_func(names, typed, g_str_equal, NULL) ||
           fail_unknown(error, what, typed, names);
}
