#include "import/text.h"

#include "machine/fields.h"

static bool starts_with(struct span text, const char *mark)
{
    return span_length(text) >= strlen(mark) && memcmp(text.at, mark, strlen(mark)) == 0;
}

GString *import_plain_text(const char *bytes, size_t size)
{
    struct span text = {bytes, bytes + size}, line;
    g_autofree char *converted = NULL;
    size_t used, converted_size;
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        converted = g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", &used, &converted_size, NULL);
    if (converted)
        text = (struct span){converted, converted + converted_size};
    if (starts_with(text, "\xef\xbb\xbf"))
        text.at += strlen("\xef\xbb\xbf");
    GString *plain = g_string_sized_new(span_length(text) + 1);
    while (span_take_line(&text, &line)) {
        while (line.end > line.at && g_ascii_isspace(line.end[-1]))
            line.end--;
        g_string_append_c(g_string_append_len(plain, line.at, (gssize)span_length(line)), '\n');
    }
    if (!memchr(bytes, '\n', size))
        g_strdelimit(plain->str, "\r", '\n');
    return plain;
}
