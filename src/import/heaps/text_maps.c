#include "import/heaps/text_maps.h"

#include "import/scan.h"
#include "machine/smaps.h"

enum {
    LONGEST_VALUE = 4096
};

struct text_maps {
    GArray *mappings;
    GHashTable *variables;
};

struct text_maps *text_maps_new(GArray *mappings)
{
    struct text_maps maps = {mappings,
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return g_memdup2(&maps, sizeof maps);
}

void text_maps_free(struct text_maps *maps)
{
    g_hash_table_unref(maps->variables);
    g_free(maps);
}

static char *expand(const struct text_maps *maps, const char *path)
{
    size_t length = strcspn(path, "/");
    g_autofree char *name = *path == '$' ? g_strndup(path + 1, length - 1) : NULL;
    const char *value = name ? g_hash_table_lookup(maps->variables, name) : NULL;
    return value ? g_strconcat(value, path + length, NULL) : g_strdup(path);
}

static bool read_brief(struct text_maps *maps, struct span line)
{
    struct mapping mapping = {0};
    struct span word = {line.end, line.end};
    if (!span_take_number(&line, 16, &mapping.start) || !span_take_byte(&line, '-') ||
        !span_take_number(&line, 16, &mapping.end) || !span_take_byte(&line, ':'))
        return false;
    span_take_word(&line, &word);
    if (scan_take_through(&line, "(@"))
        span_take_number(&line, 16, &mapping.offset);
    g_autofree char *path = scan_copy(word);
    mapping.name = expand(maps, path);
    g_array_append_val(maps->mappings, mapping);
    return true;
}

const char *text_maps_read_line(struct text_maps *maps, struct span line)
{
    if (read_brief(maps, line))
        return NULL;
    if (smaps_begins(line.at, span_length(line))) {
        g_autoptr(GArray) one = smaps_parse(line.at, span_length(line), NULL);
        if (!one || !one->len)
            return "a mapping";
        struct mapping mapping = g_array_index(one, struct mapping, 0);
        mapping.name = expand(maps, mapping.name);
        mapping.protection = NULL;
        g_array_append_val(maps->mappings, mapping);
        return NULL;
    }
    const char *sign = memchr(line.at, '=', span_length(line));
    if (!sign || span_length(line) > LONGEST_VALUE)
        return "a mapping";
    g_hash_table_insert(maps->variables, scan_copy((struct span){line.at, sign}),
                        scan_copy((struct span){sign + 1, line.end}));
    return NULL;
}
