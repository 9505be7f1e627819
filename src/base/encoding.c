#include "base/encoding.h"

#include <stdbool.h>

#include "base/file.h"

#define UTF8_MARK "\xef\xbb\xbf"

GString *encoding_decode(const char *source, const char *bytes, size_t size, enum error_code code,
                         GError **error)
{
    bool is_wide = size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
    gsize length = size;
    g_autofree char *text =
        is_wide ? g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, &length, NULL)
                : g_strndup(size ? bytes : "", size);
    if (!text || strlen(text) != length) {
        fail(error, code, "%s is neither UTF-8 nor UTF-16 with a byte order mark", source);
        return NULL;
    }
    GString *clean = g_string_sized_new(length);
    for (const char *at = text + (g_str_has_prefix(text, UTF8_MARK) ? strlen(UTF8_MARK) : 0); *at;
         at++)
        if (at[0] != '\r' || at[1] != '\n')
            g_string_append_c(clean, *at == '\r' ? '\n' : *at);
    return clean;
}

GString *encoding_read_file(const char *path, size_t limit, enum error_code code, GError **error)
{
    g_autoptr(GString) bytes = file_read_small(path, limit, error);
    return bytes ? encoding_decode(path, bytes->str, bytes->len, code, error) : NULL;
}
