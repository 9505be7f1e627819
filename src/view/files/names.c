#include "view/files/names.h"

#include <stdlib.h>
#include <string.h>

uint32_t file_set_find(const struct file_set *set, const char *path)
{
    g_auto(GStrv) components = g_strsplit(path, "/", -1);
    uint32_t found = 0;
    for (char **name = components; *name; name++) {
        if (!**name)
            continue;
        uint32_t child = found + 1;
        while (child < set->count && (set->entries[child].parent != found ||
                                      !g_str_equal(set->entries[child].name, *name)))
            child++;
        if (child == set->count)
            return NO_ENTRY;
        found = child;
    }
    return found;
}

uint32_t file_set_find_typed(const struct file_set *set, const char *directory)
{
    g_autofree char *written = g_canonicalize_filename(directory, NULL);
    uint32_t entry = file_set_find(set, written);
    if (entry != NO_ENTRY && set->entries[entry].facts.type != FILE_TYPE_SYMLINK)
        return entry;
    g_autofree char *resolved = realpath(directory, NULL);
    return resolved ? file_set_find(set, resolved) : entry;
}

uint32_t file_set_find_start(const struct file_set *set)
{
    const GArray *images = set->sources[0].table->recording->images;
    const char *directory = images->len ? g_array_index(images, struct image, 0).directory : NULL;
    return directory && *directory == '/' ? file_set_find(set, directory) : NO_ENTRY;
}

bool *file_set_mark_below(const struct file_set *set, uint32_t top)
{
    bool *below = g_new0(bool, set->count);
    for (uint32_t entry = top; entry < set->count; entry++)
        below[entry] = entry == top || below[set->entries[entry].parent];
    return below;
}

/* A name that has its own marks, such as `$HOME` or `<(OUT)`, stays as it is. */
static void place_variable(struct file_set *set, const char *definition)
{
    const char *root = set->query->paths.root, *directory = strchr(definition, '=') + 1;
    g_autofree char *whole =
        root && *directory != '/' ? g_build_filename(root, directory, NULL) : g_strdup(directory);
    uint32_t entry = file_set_find_typed(set, whole);
    if (entry == NO_ENTRY)
        return;
    bool is_bare = g_ascii_isalpha(*definition) || *definition == '_';
    g_autofree char *alias = g_strdup_printf("%s%.*s", is_bare ? "$" : "",
                                             (int)(directory - 1 - definition), definition);
    set->entries[entry].alias = g_string_chunk_insert(set->text, alias);
}

void file_set_place_aliases(struct file_set *set)
{
    const struct path_options *options = &set->query->paths;
    if (options->root)
        set->root = file_set_find_typed(set, options->root);
    if (set->root != NO_ENTRY)
        set->entries[set->root].alias = "";
    for (size_t i = 0; options->variables && i < options->variables->len; i++)
        place_variable(set, options->variables->pdata[i]);
}

/* Writes `prefix` and what lies between `top` and `entry`. A NULL prefix makes that relative. */
static const char *write_path(const struct file_set *set, const char *prefix, uint32_t top,
                              uint32_t entry, GString *out)
{
    if (entry == top)
        return g_string_assign(out, !prefix ? "." : *prefix ? prefix : "/")->str;
    size_t length = g_string_assign(out, prefix ?: "")->len;
    for (uint32_t at = entry; at != top; at = set->entries[at].parent)
        length += 1 + strlen(set->entries[at].name);
    char *start = g_string_set_size(out, length)->str + length;
    for (uint32_t at = entry; at != top; at = set->entries[at].parent) {
        size_t size = strlen(set->entries[at].name);
        start = memcpy(start - size, set->entries[at].name, size);
        *--start = '/';
    }
    return prefix ? out->str : g_string_erase(out, 0, 1)->str;
}

const char *file_set_path(const struct file_set *set, uint32_t entry, GString *out)
{
    return write_path(set, "", 0, entry, out);
}

const char *file_set_path_from(const struct file_set *set, uint32_t top, uint32_t entry,
                               GString *out)
{
    uint32_t at = entry;
    while (at && at != top)
        at = set->entries[at].parent;
    return write_path(set, at == top ? NULL : "", at, entry, out);
}

const char *file_set_label(const struct file_set *set, uint32_t top, uint32_t entry, GString *out)
{
    uint32_t at = entry;
    while (at && at != top && !set->entries[at].alias)
        at = set->entries[at].parent;
    const char *alias = set->entries[at].alias;
    if (alias && *alias)
        return write_path(set, alias, at, entry, out);
    return write_path(set, alias || at == top ? NULL : "", at, entry, out);
}

static int compare_labels(const void *left, const void *right)
{
    const struct labelled_entry *a = left, *b = right;
    return strcmp(a->label, b->label);
}

void labelled_entries_add(GArray *entries, GStringChunk *text, const char *label, uint32_t entry)
{
    struct labelled_entry added = {g_string_chunk_insert(text, label), entry};
    g_array_append_val(entries, added);
}

void labelled_entries_sort(GArray *entries)
{
    g_array_sort(entries, compare_labels);
}

GArray *file_set_list(const struct file_set *set, GStringChunk *text)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct labelled_entry));
    g_autoptr(GString) label = g_string_new(NULL);
    for (uint32_t entry = 0; entry < set->count; entry++)
        if (file_set_has(set, entry))
            labelled_entries_add(list, text, file_set_label(set, NO_ENTRY, entry, label), entry);
    labelled_entries_sort(list);
    return list;
}
