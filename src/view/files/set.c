#include "view/files/set.h"

#include "base/memory.h"
#include "view/files/names.h"
#include "view/files/narrowing.h"
#include "view/rows.h"

static guint hash_entry(const void *key)
{
    const struct file_entry *entry = key;
    return g_str_hash(entry->name) + entry->parent * 0x9e3779b1U;
}

static gboolean same_entry(const void *left, const void *right)
{
    const struct file_entry *a = left, *b = right;
    return a->parent == b->parent && g_str_equal(a->name, b->name);
}

/* Without an index, which one recording does not need, every entry is new. */
static uint32_t find_or_add(struct file_set *set, GHashTable *index, uint32_t parent,
                            const char *name)
{
    struct file_entry *added = &set->entries[set->count];
    *added = (struct file_entry){.name = name, .target = "", .parent = parent};
    const struct file_entry *known = index ? g_hash_table_lookup(index, added) : NULL;
    if (known)
        return (uint32_t)(known - set->entries);
    if (index)
        g_hash_table_add(index, added);
    return set->count++;
}

static void place_nodes(struct file_set *set, GHashTable *index, struct file_source *source)
{
    const struct tree_nodes *nodes = source->table->nodes;
    source->entries = g_new0(uint32_t, nodes->count);
    for (uint32_t node = 1; node < nodes->count; node++)
        source->entries[node] = find_or_add(set, index, source->entries[nodes->node[node].parent],
                                            path_table_name(source->table, node));
}

/* A view of every profile has every access, even the reading of an output, which is in none. */
static unsigned profiles_due_to(const struct file_set *set, const struct path_table *table,
                                const struct access *access)
{
    if (set->wanted == EVERY_FILE_PROFILE)
        return table->facts[access->node].profiles;
    unsigned profiles = 0;
    for (enum file_profile profile = 0; profile < FILE_PROFILE_COUNT; profile++)
        if (path_table_counts(table, access, profile))
            profiles |= PROFILE_BIT(profile);
    return profiles;
}

/* For each node, the profiles that the chosen images put it in. */
static uint8_t *find_touched(const struct file_set *set, const struct file_source *source)
{
    const struct path_table *table = source->table;
    uint8_t *touched = g_malloc0(table->nodes->count);
    bool is_narrowed = set->query->process || set->query->machine;
    for (uint32_t node = 0; !is_narrowed && node < table->nodes->count; node++)
        touched[node] = table->facts[node].profiles;
    for (size_t i = 0; is_narrowed && i < table->access_count; i++)
        if (source->images[table->accesses[i].image])
            touched[table->accesses[i].node] |= profiles_due_to(set, table, &table->accesses[i]);
    return touched;
}

/* Where recordings disagree about a path, the larger size stands, and the first one's type. */
static void merge_facts(struct file_entry *entry, const struct path_table *table, uint32_t node)
{
    const struct path_facts *facts = &table->facts[node];
    struct path_facts known = entry->facts;
    bool is_first = !known.profiles;
    if (is_first || known.type == FILE_TYPE_UNKNOWN || known.type == FILE_TYPE_ABSENT) {
        entry->facts = *facts;
        entry->target = frames_string(&table->recording->frames, facts->target);
    }
    if (!is_first) {
        entry->facts.size = MAX(known.size, facts->size);
        entry->facts.old_size = MAX(known.old_size, facts->old_size);
    }
    entry->facts.flags = known.flags | facts->flags;
    entry->facts.profiles = known.profiles | facts->profiles;
}

static void add_source(struct file_set *set, const struct file_source *source, bool is_base)
{
    const struct path_table *table = source->table;
    g_autofree uint8_t *touched = find_touched(set, source);
    for (uint32_t node = 0; node < table->nodes->count; node++) {
        struct file_entry *entry = &set->entries[source->entries[node]];
        if (!is_base) {
            merge_facts(entry, table, node);
            entry->kept = entry->touched |= touched[node];
        } else if (touched[node] & set->wanted) {
            entry->base_kept |= touched[node];
            entry->base_size = file_facts_size(&table->facts[node], touched[node] & set->wanted);
        }
    }
}

static gboolean open_sources(struct file_set *set, const struct selection *selection,
                             const GPtrArray *recordings, GError **error)
{
    for (size_t i = 0; recordings && i < recordings->len; i++) {
        const struct recording *recording = recordings->pdata[i];
        struct path_table *table = path_table_new(recording, error);
        if (!table)
            return fail_in(recording, error);
        bool *images = g_new(bool, recording->images->len);
        for (uint32_t image = 0; image < recording->images->len; image++)
            images[image] = selection_has_image(selection, recording, image);
        set->sources = g_renew(struct file_source, set->sources, set->source_count + 1);
        set->sources[set->source_count++] = (struct file_source){table, NULL, images};
    }
    return TRUE;
}

static void close_sources(struct file_set *set, size_t kept)
{
    while (set->source_count > kept) {
        struct file_source *source = &set->sources[--set->source_count];
        path_table_free(source->table);
        g_free(source->entries);
        g_free(source->images);
    }
}

static void merge_sources(struct file_set *set, size_t shown_count)
{
    size_t room = 1;
    for (size_t i = 0; i < set->source_count; i++)
        room += set->sources[i].table->nodes->count;
    set->entries =
        memory_on_huge_pages(g_new(struct file_entry, room), room * sizeof *set->entries);
    find_or_add(set, NULL, 0, "");
    g_autoptr(GHashTable) index =
        set->source_count > 1 ? g_hash_table_new(hash_entry, same_entry) : NULL;
    for (size_t i = 0; i < set->source_count; i++) {
        place_nodes(set, index, &set->sources[i]);
        add_source(set, &set->sources[i], i >= shown_count);
    }
    close_sources(set, shown_count);
}

struct file_set *file_set_new(const struct selection *selection, unsigned wanted, GError **error)
{
    const struct query *query = selection->query;
    OWNED(file_set) set = g_new(struct file_set, 1);
    *set = (struct file_set){query, wanted, .root = NO_ENTRY, .text = g_string_chunk_new(256)};
    if (!open_sources(set, selection, query->shown.recordings, error) ||
        !open_sources(set, selection, query->base.recordings, error))
        return NULL;
    merge_sources(set, query->shown.recordings->len);
    file_set_place_aliases(set);
    return file_set_narrow(set, error) ? g_steal_pointer(&set) : NULL;
}

void file_set_free(struct file_set *set)
{
    close_sources(set, 0);
    g_free(set->sources);
    g_free(set->entries);
    g_string_chunk_free(set->text);
    g_free(set);
}

struct file_amount file_entry_amount(const struct file_entry *entry, unsigned profiles)
{
    struct file_amount amount = {0};
    if (entry->kept & profiles)
        amount = (struct file_amount){file_facts_size(&entry->facts, entry->kept & profiles), 1};
    if (!(entry->base_kept & profiles))
        return amount;
    if (amount.count && amount.size == entry->base_size)
        return (struct file_amount){0};
    return (struct file_amount){metric_difference(amount.size, entry->base_size), amount.count - 1};
}

bool file_set_counts(const struct file_set *set, const struct file_source *source,
                     const struct access *access)
{
    return source->images[access->image] && file_set_has(set, source->entries[access->node]) &&
           (profiles_due_to(set, source->table, access) & set->wanted);
}
