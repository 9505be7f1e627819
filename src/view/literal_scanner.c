#include "view/literal_scanner.h"

#include <string.h>

enum {
    LONGEST_PREFIX = 2,
    SURROGATE_BITS = 10,
    FIRST_HIGH_SURROGATE = 0xd800,
    FIRST_LOW_SURROGATE = 0xdc00,
    FIRST_PAIRED = 0x10000,
};

static size_t line_end_length(const char *at)
{
    return at[0] == '\r' ? 1 + (at[1] == '\n') : at[0] == '\n';
}

void scanner_advance(struct scanner *scanner, size_t count)
{
    for (; count; count--, scanner->at++) {
        if (line_end_length(scanner->at) == 1) {
            scanner->position.line++;
            scanner->position.column = 1;
        } else if ((*scanner->at & 0xc0) != 0x80) {
            scanner->position.column++;
        }
    }
}

char scanner_peek(struct scanner *scanner)
{
    for (;;) {
        const char *at = scanner->at;
        if (*at == '#')
            scanner_advance(scanner, strcspn(at, "\r\n"));
        else if (g_ascii_isspace(*at) || (*at == '\\' && line_end_length(at + 1)))
            scanner_advance(scanner, 1);
        else
            return *at;
    }
}

static size_t prefix_length(const char *at)
{
    return strspn(at, "rRuUbB");
}

bool scanner_is_at_string(const struct scanner *scanner)
{
    size_t length = prefix_length(scanner->at);
    return length <= LONGEST_PREFIX && (scanner->at[length] == '\'' || scanner->at[length] == '"');
}

/* Returns how many digits it read. */
static size_t read_digits(struct scanner *scanner, int base, size_t most, gunichar *value)
{
    size_t count = 0;
    for (*value = 0; count < most; count++, scanner_advance(scanner, 1)) {
        int digit = g_ascii_xdigit_value(*scanner->at);
        if (digit < 0 || digit >= base)
            break;
        *value = *value * (gunichar)base + (gunichar)digit;
    }
    return count;
}

/* The code after a backslash. 0 if it is malformed. JSON writes some characters as two halves. */
static gunichar read_code(struct scanner *scanner)
{
    gunichar code, low;
    char letter = *scanner->at;
    if (g_ascii_isdigit(letter))
        return read_digits(scanner, 8, 3, &code) ? code : 0;
    size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
    scanner_advance(scanner, 1);
    if (read_digits(scanner, 16, digits, &code) != digits)
        return 0;
    if ((code - FIRST_HIGH_SURROGATE) >> SURROGATE_BITS || !g_str_has_prefix(scanner->at, "\\u"))
        return code;
    scanner_advance(scanner, 2);
    if (read_digits(scanner, 16, 4, &low) != 4 || (low - FIRST_LOW_SURROGATE) >> SURROGATE_BITS)
        return 0;
    return FIRST_PAIRED + ((code - FIRST_HIGH_SURROGATE) << SURROGATE_BITS) +
           (low - FIRST_LOW_SURROGATE);
}

/* As in Python, a backslash that starts no escape stays, so '\.' is a regular expression. */
static gboolean read_escape(struct scanner *scanner, GString *value, GError **error)
{
    static const char letters[] = "\\'\"/abfnrtv", meanings[] = "\\'\"/\a\b\f\n\r\t\v";
    struct text_position start = scanner->position;
    scanner_advance(scanner, 1);
    const char *letter = strchr(letters, *scanner->at);
    if (letter) {
        g_string_append_c(value, meanings[letter - letters]);
        scanner_advance(scanner, 1);
    } else if (line_end_length(scanner->at)) {
        scanner_advance(scanner, line_end_length(scanner->at));
    } else if (strchr("xuU01234567", *scanner->at)) {
        gunichar code = read_code(scanner);
        if (!code || !g_unichar_validate(code))
            return fail_at(error, start, "this escape names no character; r'…' keeps backslashes");
        g_string_append_unichar(value, code);
    } else {
        g_string_append_c(value, '\\');
    }
    return TRUE;
}

static void copy_bytes(struct scanner *scanner, GString *value, size_t count)
{
    g_string_append_len(value, scanner->at, (gssize)count);
    scanner_advance(scanner, count);
}

gboolean scanner_read_string(struct scanner *scanner, GString *value, GError **error)
{
    struct text_position start = scanner->position;
    size_t prefix = prefix_length(scanner->at), old_length = value->len;
    bool is_raw = strcspn(scanner->at, "rR'\"") < prefix;
    const char *quote = scanner->at + prefix;
    size_t quotes = quote[1] == quote[0] && quote[2] == quote[0] ? 3 : 1;
    scanner_advance(scanner, prefix + quotes);
    while (strncmp(scanner->at, quote, quotes) != 0) {
        if (!*scanner->at || (quotes == 1 && line_end_length(scanner->at)))
            return fail_at(error, start, "this string has no closing %.*s", (int)quotes, quote);
        bool is_escape = scanner->at[0] == '\\' && scanner->at[1];
        if (!is_escape || is_raw)
            copy_bytes(scanner, value, 1 + is_escape);
        else if (!read_escape(scanner, value, error))
            return FALSE;
    }
    scanner_advance(scanner, quotes);
    return g_utf8_validate(value->str + old_length, -1, NULL) ||
           fail_at(error, start, "this string is not UTF-8; save the file in that encoding");
}
