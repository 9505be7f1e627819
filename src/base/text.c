#include "base/text.h"

#include <stdbool.h>
#include <string.h>

#define ELLIPSIS "…"

struct escaping {
    const char *prefix;   /* of the two hexadecimal digits that stand for an unsafe byte */
    const char *specials; /* ASCII characters that have a replacement */
    const char *replacements[5];
    bool keeps_high_bytes;
};

static bool is_unsafe(gunichar character)
{
    return character < 0xa0 ||                             /* C1 controls */
           (character >= 0x2028 && character <= 0x202e) || /* separators, overrides of direction */
           (character >= 0x2066 && character <= 0x2069) || /* isolates of direction */
           character == 0xfffe || character == 0xffff ||   /* XML forbids them */
           character > 0x10ffff;                           /* GLib's marks for bad UTF-8 */
}

/* The length of the character at `at` if it can stay as it is; else 0. */
static size_t plain_length(const char *at, const struct escaping *escaping)
{
    unsigned char byte = (unsigned char)*at;
    if (byte < 0x80)
        return byte >= ' ' && byte != 0x7f && !strchr(escaping->specials, byte);
    if (escaping->keeps_high_bytes)
        return 1;
    return is_unsafe(g_utf8_get_char_validated(at, -1)) ? 0 : (size_t)(g_utf8_next_char(at) - at);
}

static void append_escaped(GString *out, const char *text, const struct escaping *escaping)
{
    while (*text) {
        const char *start = text;
        for (size_t length; (length = plain_length(text, escaping));)
            text += length;
        g_string_append_len(out, start, text - start);
        if (!*text)
            break;
        const char *special = strchr(escaping->specials, *text);
        if (special)
            g_string_append(out, escaping->replacements[special - escaping->specials]);
        else
            g_string_append_printf(out, "%s%02x", escaping->prefix, (unsigned char)*text);
        text++;
    }
}

void text_append_terminal(GString *out, const char *text)
{
    append_escaped(out, text, &(struct escaping){.prefix = "\\x", .specials = ""});
}

char *text_for_terminal(const char *text)
{
    GString *out = g_string_new(NULL);
    text_append_terminal(out, text);
    return g_string_free(out, FALSE);
}

void text_append_folded(GString *out, const char *text)
{
    append_escaped(out, text, &(struct escaping){"\\x", ";", {"\\x3b"}, true});
}

void text_append_json(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    while (*text) {
        const char *end;
        g_utf8_validate(text, -1, &end);
        for (; text < end; text = g_utf8_next_char(text)) {
            gunichar character = g_utf8_get_char(text);
            if (character == '"' || character == '\\')
                g_string_append_c(out, '\\');
            if (character < ' ' || (character >= 0x7f && is_unsafe(character)))
                g_string_append_printf(out, "\\u%04x", character);
            else
                g_string_append_unichar(out, character);
        }
        if (*text)
            g_string_append_printf(out, "\\\\x%02x", (unsigned char)*text++);
    }
    g_string_append_c(out, '"');
}

void text_append_xml(GString *out, const char *text)
{
    static const struct escaping xml = {
        "\\x", "&<>\"'", {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"}, false};
    append_escaped(out, text, &xml);
}

void text_append_csv(GString *out, const char *text)
{
    bool quoted = strpbrk(text, ",\"") != NULL;
    if (quoted)
        g_string_append_c(out, '"');
    if (strspn(text + strspn(text, " "), "=+-@"))
        g_string_append_c(out, '\'');
    append_escaped(out, text, &(struct escaping){"\\x", "\"", {"\"\""}, false});
    if (quoted)
        g_string_append_c(out, '"');
}

void text_append_shell(GString *out, const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
    g_autofree char *shown = text_for_terminal(word);
    if (*word && !word[strspn(word, plain)]) {
        g_string_append(out, word);
    } else if (g_str_equal(shown, word)) {
        g_autofree char *quoted = g_shell_quote(word);
        g_string_append(out, quoted);
    } else {
        g_string_append(out, "$'");
        append_escaped(out, word, &(struct escaping){"\\x", "\\'", {"\\\\", "\\'"}, false});
        g_string_append_c(out, '\'');
    }
}

char *text_shell_command(char *const *words)
{
    GString *out = g_string_new(NULL);
    for (; *words; words++) {
        if (out->len)
            g_string_append_c(out, ' ');
        text_append_shell(out, *words);
    }
    return g_string_free(out, FALSE);
}

/* Millions of these go into one view, and printf would take most of its time. */
void text_append_integer(GString *out, int64_t value)
{
    char digits[20], *end = digits + sizeof digits, *at = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--at = '-';
    g_string_append_len(out, at, end - at);
}

static size_t character_width(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return 1;
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* Keeps at most `tail` columns of the end, and as much of the start as then fits. */
static void elide(GString *text, size_t width, size_t tail)
{
    if (text_width(text->str) <= width)
        return;
    const char *from = text->str, *to = text->str + text->len;
    size_t used = 0;
    while (used + character_width(g_utf8_prev_char(to)) <= tail) {
        to = g_utf8_prev_char(to);
        used += character_width(to);
    }
    for (; used + character_width(from) < width; from = g_utf8_next_char(from))
        used += character_width(from);
    gssize position = from - text->str;
    g_string_erase(text, position, to - from);
    if (width)
        g_string_insert(text, position, ELLIPSIS);
}

void text_elide_middle(GString *text, size_t width)
{
    elide(text, width, width * 3 / 5);
}

void text_elide_end(GString *text, size_t width)
{
    elide(text, width, 0);
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
