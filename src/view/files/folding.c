#include "view/files/folding.h"

#include "view/files/names.h"

bool file_entry_is_virtual(const struct file_entry *entry)
{
    return entry->parent == 0 &&
           g_strv_contains((const char *[]){"proc", "sys", "dev", NULL}, entry->name);
}

bool *file_set_mark_virtual(const struct file_set *set)
{
    bool *marks = g_new0(bool, set->count);
    for (uint32_t entry = 1; entry < set->count; entry++)
        marks[entry] =
            marks[set->entries[entry].parent] || file_entry_is_virtual(&set->entries[entry]);
    return marks;
}

/* What is below a directory. */
struct contents {
    uint32_t inputs;
    bool has_dropped_input, is_full;
};

static bool is_blacklisted(const struct file_set *set, const char *path)
{
    uint8_t matched;
    return filter_match_text(&set->query->filter, path, &matched, NULL) &&
           (matched & FILTER_BLACKLIST);
}

/* Whether all that is in the directory now is in `covered`, which holds paths, or is left out. */
static bool is_covered_now(const struct file_set *set, const char *path, GHashTable *covered)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (!g_hash_table_contains(covered, child) && !is_blacklisted(set, child))
            return false;
    }
    return directory != NULL;
}

/*
 * A recording knows which directories it read in full. It cannot know which are so together with
 * another recording, or but for what -b leaves out: for those this machine's files are consulted.
 */
static struct contents *survey(const struct file_set *set)
{
    bool looks = set->source_count > 1 || (set->query->filter.actions & FILTER_BLACKLIST);
    for (size_t i = 0; i < set->source_count; i++)
        looks &= !set->sources[i].table->recording->is_uploaded;
    g_autoptr(GHashTable) covered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) path = g_string_new(NULL);
    struct contents *all = g_new0(struct contents, set->count);
    for (uint32_t i = set->count - 1; i > 0; i--) {
        const struct file_entry *entry = &set->entries[i];
        struct contents *own = &all[i], *parent = &all[entry->parent];
        bool is_input = entry->kept & PROFILE_BIT(FILES_INPUTS);
        own->is_full = own->inputs && !own->has_dropped_input &&
                       ((entry->facts.flags & PATH_READ_IN_FULL) ||
                        (looks && is_covered_now(set, file_set_path(set, i, path), covered)));
        if (looks && (own->is_full || is_input))
            g_hash_table_add(covered, g_strdup(file_set_path(set, i, path)));
        parent->inputs += own->inputs + is_input;
        parent->has_dropped_input |=
            own->has_dropped_input ||
            (!is_input && !entry->blacklisted && path_is_in(&entry->facts, FILES_INPUTS));
    }
    return all;
}

uint32_t *file_set_fold(const struct file_set *set, unsigned profiles)
{
    const struct query *query = set->query;
    bool folds = !query->paths.expanded && !(query->filter.actions & FILTER_FOCUS);
    bool collapses = folds && profiles == PROFILE_BIT(FILES_INPUTS) && !query->base.recordings;
    g_autofree struct contents *contents = collapses ? survey(set) : NULL;
    g_autofree bool *inside = file_set_mark_below(set, query->paths.root ? set->root : 0);
    g_autofree bool *is_folded = g_new0(bool, set->count);
    uint32_t *rows = g_new0(uint32_t, set->count);
    for (uint32_t entry = 1; entry < set->count; entry++) {
        uint32_t parent = set->entries[entry].parent;
        /* A lone file is one row as it is, and its name says more than its directory's. */
        bool is_full = collapses && contents[entry].is_full &&
                       (contents[entry].inputs > 1 || entry == set->root);
        rows[entry] = is_folded[parent] ? rows[parent] : entry;
        is_folded[entry] =
            is_folded[parent] ||
            (folds && inside[entry] && (is_full || file_entry_is_virtual(&set->entries[entry])));
    }
    return rows;
}
