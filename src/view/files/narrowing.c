#include "view/files/narrowing.h"

#include "base/error.h"
#include "view/files/names.h"

static void drop(struct file_entry *entry)
{
    entry->kept = entry->base_kept = 0;
}

static void keep_below_root(struct file_set *set)
{
    g_autofree bool *below = file_set_mark_below(set, set->root);
    for (uint32_t entry = 0; entry < set->count; entry++)
        if (!below[entry])
            drop(&set->entries[entry]);
}

/* Where a link that was only followed or read leads, or NO_ENTRY. */
static uint32_t follow(const struct file_set *set, const struct file_entry *link, GString *buffer)
{
    if (!*link->target || path_is_in(&link->facts, FILES_OUTPUTS) ||
        path_is_in(&link->facts, FILES_SCRATCH))
        return NO_ENTRY;
    g_autofree char *path =
        g_canonicalize_filename(link->target, file_set_path(set, link->parent, buffer));
    return file_set_find(set, path);
}

/* A link into an allowed directory is allowed too: else /usr would not cover /bin -> usr/bin. */
static void drop_allowed(struct file_set *set, const GPtrArray *directories)
{
    g_autofree bool *allowed = g_new0(bool, set->count);
    for (size_t i = 0; i < directories->len; i++) {
        uint32_t entry = file_set_find_typed(set, directories->pdata[i]);
        if (entry != NO_ENTRY)
            allowed[entry] = true;
    }
    for (uint32_t entry = 1; entry < set->count; entry++)
        allowed[entry] |= allowed[set->entries[entry].parent];
    g_autoptr(GString) buffer = g_string_new(NULL);
    for (uint32_t entry = 0; entry < set->count; entry++) {
        uint32_t end = allowed[entry] ? entry : follow(set, &set->entries[entry], buffer);
        if (end != NO_ENTRY && allowed[end])
            drop(&set->entries[entry]);
    }
}

static gboolean apply_patterns(struct file_set *set, GError **error)
{
    const struct filter *filter = &set->query->filter;
    g_autoptr(GString) path = g_string_new(NULL);
    for (uint32_t i = 0; i < set->count; i++) {
        struct file_entry *entry = &set->entries[i];
        uint8_t matched;
        if (!entry->kept && !entry->base_kept)
            continue;
        if (!filter_match_text(filter, file_set_path(set, i, path), &matched, error))
            return FALSE;
        entry->blacklisted = matched & FILTER_BLACKLIST;
        if (entry->blacklisted || !filter_keeps(filter, matched))
            drop(entry);
    }
    return TRUE;
}

gboolean file_set_narrow(struct file_set *set, GError **error)
{
    const struct path_options *options = &set->query->paths;
    if (options->root && set->root == NO_ENTRY && !g_file_test(options->root, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_USAGE,
                    "--root-dir %s is neither in the recording nor a directory here",
                    options->root);
    if (options->root)
        keep_below_root(set);
    if (options->allowed && options->allowed->len)
        drop_allowed(set, options->allowed);
    return !set->query->filter.actions || apply_patterns(set, error);
}
