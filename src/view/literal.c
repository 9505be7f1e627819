#include "view/literal.h"

#include <string.h>

#include "base/encoding.h"
#include "view/literal_scanner.h"

enum {
    LONGEST_WORD_SHOWN = 30
};

gboolean fail_at(GError **error, struct text_position position, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, ERROR_USAGE, "%s:%u:%u: %s", position.source, position.line, position.column,
                message);
}

void literal_free(struct literal *literal)
{
    g_free(literal->text);
    g_ptr_array_unref(literal->items);
    g_free(literal);
}

static void free_item(void *literal)
{
    literal_free(literal);
}

static gboolean fail_expecting(const struct scanner *scanner, const char *expected, GError **error)
{
    const char *at = scanner->at;
    gunichar found = g_utf8_get_char_validated(at, -1);
    size_t word = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    if (!*at)
        return fail_at(error, scanner->position, "expected %s, but the file ends", expected);
    if (g_ascii_isprint(*at))
        return fail_at(error, scanner->position, "expected %s, not `%.*s`", expected,
                       (int)CLAMP(word, 1, LONGEST_WORD_SHOWN), at);
    if (!g_unichar_validate(found))
        return fail_at(error, scanner->position, "expected %s, not a byte that is not UTF-8",
                       expected);
    GUnicodeType type = g_unichar_type(found);
    bool is_quote = type == G_UNICODE_INITIAL_PUNCTUATION || type == G_UNICODE_FINAL_PUNCTUATION;
    return fail_at(error, scanner->position, "expected %s, not the %s U+%04X", expected,
                   is_quote                   ? "typographic quote"
                   : g_unichar_isspace(found) ? "special space"
                                              : "character",
                   found);
}

static gboolean read_strings(struct scanner *scanner, struct literal *literal, GError **error)
{
    g_autoptr(GString) value = g_string_new(NULL);
    for (; scanner_is_at_string(scanner); scanner_peek(scanner))
        if (!scanner_read_string(scanner, value, error))
            return FALSE;
    literal->text = g_strdup(value->str);
    return TRUE;
}

static struct literal *read_value(struct scanner *scanner, unsigned depth, GError **error);

static gboolean read_items(struct scanner *scanner, struct literal *literal, char closer,
                           unsigned depth, GError **error)
{
    scanner_advance(scanner, 1);
    for (bool after_key = false; after_key || scanner_peek(scanner) != closer;) {
        if (!scanner_peek(scanner))
            return fail_at(error, literal->position, "this bracket has no closing %c", closer);
        struct literal *item = read_value(scanner, depth + 1, error);
        if (!item)
            return FALSE;
        g_ptr_array_add(literal->items, item);
        after_key = literal->kind == LITERAL_DICT && !after_key;
        char next = scanner_peek(scanner), expected[sizeof "`,` or `]`"];
        g_snprintf(expected, sizeof expected, "`,` or `%c`", closer);
        if (next == (after_key ? ':' : ','))
            scanner_advance(scanner, 1);
        else if (next && (after_key || next != closer))
            return fail_expecting(scanner, after_key ? "`:`" : expected, error);
    }
    scanner_advance(scanner, 1);
    return TRUE;
}

static struct literal *read_value(struct scanner *scanner, unsigned depth, GError **error)
{
    static const char openers[] = "[({", closers[] = "])}";
    char first = scanner_peek(scanner);
    const char *opener = first ? strchr(openers, first) : NULL;
    OWNED(literal) literal = g_new(struct literal, 1);
    *literal = (struct literal){!opener        ? LITERAL_STRING
                                : first == '{' ? LITERAL_DICT
                                               : LITERAL_LIST,
                                scanner->position, NULL, g_ptr_array_new_with_free_func(free_item)};
    gboolean read;
    if (scanner_is_at_string(scanner))
        read = read_strings(scanner, literal, error);
    else if (!opener)
        read = fail_expecting(scanner, depth ? "a string in quotes, `[` or `{`" : "`[`", error);
    else if (depth >= LITERAL_DEEPEST)
        read =
            fail_at(error, scanner->position, "brackets nest more than %d deep", LITERAL_DEEPEST);
    else
        read = read_items(scanner, literal, closers[opener - openers], depth, error);
    if (!read)
        return NULL;
    /* Parentheses around one string or list only group. */
    struct literal *only =
        first == '(' && literal->items->len == 1 ? literal->items->pdata[0] : NULL;
    return only && only->kind != LITERAL_DICT ? g_ptr_array_steal_index(literal->items, 0)
                                              : g_steal_pointer(&literal);
}

struct literal *literal_parse(const char *source, const char *bytes, size_t size, GError **error)
{
    g_autoptr(GString) text = encoding_decode(source, bytes, size, ERROR_USAGE, error);
    if (!text)
        return NULL;
    struct scanner scanner = {text->str, {source, 1, 1}};
    OWNED(literal) literal = read_value(&scanner, 0, error);
    if (literal && scanner_peek(&scanner)) {
        fail_expecting(&scanner, "the end of the file", error);
        return NULL;
    }
    return g_steal_pointer(&literal);
}
