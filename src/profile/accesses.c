#include "profile/accesses.h"

#include "base/error.h"

static const struct {
    const char *name;
    uint32_t ways; /* that make an image answer for a path of this profile */
} file_profiles[FILE_PROFILE_COUNT] = {
    [FILES_INPUTS] = {"inputs", ACCESS_INPUT},
    [FILES_OUTPUTS] = {"outputs", ACCESS_ANY_WRITE},
    [FILES_SCRATCH] = {"scratch", ACCESS_ANY_WRITE},
    [FILES_PROBED] = {"probed", ~(uint32_t)ACCESS_MISSING},
    [FILES_MISSING] = {"missing", ACCESS_MISSING},
    [FILES_LISTED] = {"listed", ACCESS_LISTED},
    [FILES_EXECUTED] = {"executed", ACCESS_EXECUTED},
};

const char *file_profile_name(enum file_profile profile)
{
    return file_profiles[profile].name;
}

enum file_profile file_profile_find(const char *name)
{
    enum file_profile profile = FILES_INPUTS;
    while (profile < FILE_PROFILE_COUNT && g_ascii_strcasecmp(file_profiles[profile].name, name))
        profile++;
    return profile;
}

void access_ways_append(GString *out, uint32_t ways)
{
    static const struct {
        uint32_t way;
        const char *words;
    } names[] = {
        {ACCESS_MISSING, "did not find"},     {ACCESS_PROBED, "probed"},
        {ACCESS_FOLLOWED, "followed"},        {ACCESS_LISTED, "listed"},
        {ACCESS_EXECUTED, "executed"},        {ACCESS_READ, "read"},
        {ACCESS_CREATED, "created"},          {ACCESS_WROTE, "wrote"},
        {ACCESS_CHANGED, "changed metadata"}, {ACCESS_RENAMED_TO, "moved here"},
        {ACCESS_RENAMED_FROM, "moved away"},  {ACCESS_REMOVED, "removed"},
    };
    size_t start = out->len;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (ways & names[i].way)
            g_string_append_printf(out, "%s%s", out->len > start ? ", " : "", names[i].words);
}

static gboolean unpack_facts(struct path_table *table, const struct access_table *packed,
                             GError **error)
{
    g_autofree int64_t *types = NULL, *flags = NULL, *profiles = NULL;
    g_autofree int64_t *sizes = NULL, *shrinkages = NULL, *targets = NULL;
    if (packed->types.count != table->nodes->count)
        return fail(error, ERROR_FAILED, "the table of paths does not match its tree");
    if (!(types = column_unpack(&packed->types, error)) ||
        !(flags = column_unpack(&packed->flags, error)) ||
        !(profiles = column_unpack(&packed->profiles, error)) ||
        !(sizes = column_unpack(&packed->sizes, error)) ||
        !(shrinkages = column_unpack(&packed->shrinkages, error)) ||
        !(targets = column_unpack(&packed->targets, error)))
        return FALSE;
    table->facts = g_new(struct path_facts, table->nodes->count);
    for (uint32_t node = 0; node < table->nodes->count; node++) {
        if ((uint64_t)types[node] >= FILE_TYPE_COUNT ||
            (uint64_t)targets[node] >= table->recording->frames.strings->len)
            return fail(error, ERROR_FAILED, "the table of paths is damaged at node %u", node);
        table->facts[node] = (struct path_facts){
            .size = sizes[node],
            .old_size = (int64_t)((uint64_t)sizes[node] + (uint64_t)shrinkages[node]),
            .target = (uint32_t)targets[node],
            .type = (uint8_t)types[node],
            .flags = (uint8_t)flags[node],
            .profiles = (uint8_t)profiles[node],
        };
    }
    return TRUE;
}

static gboolean unpack_accesses(struct path_table *table, const struct access_table *packed,
                                GError **error)
{
    g_autofree uint32_t *nodes = NULL;
    g_autofree int64_t *image_steps = NULL, *ways = NULL;
    if (!(nodes = tree_unpack_steps(&packed->nodes, table->nodes->count, error)) ||
        !(image_steps = column_unpack(&packed->images, error)) ||
        !(ways = column_unpack(&packed->ways, error)))
        return FALSE;
    table->access_count = packed->nodes.count;
    table->accesses = g_new(struct access, table->access_count + 1);
    uint32_t image = 0;
    for (size_t i = 0; i < table->access_count; i++) {
        if ((uint64_t)image_steps[i] >= table->recording->images->len - image)
            return fail(error, ERROR_FAILED, "access %zu is damaged: it has no image", i + 1);
        image += (uint32_t)image_steps[i];
        table->accesses[i] = (struct access){image, nodes[i], (uint32_t)ways[i]};
    }
    return TRUE;
}

struct path_table *path_table_new(const struct recording *recording, GError **error)
{
    if (!recording_has_accesses(recording)) {
        fail(error, ERROR_USAGE, "%s has no file accesses", recording->source ?: "the recording");
        return NULL;
    }
    const struct access_table *packed =
        &g_array_index(recording->access_tables, struct access_table, 0);
    OWNED(path_table) table = g_new(struct path_table, 1);
    *table = (struct path_table){
        .recording = recording,
        .tree = packed->tree,
        .nodes = tree_unpack(&g_array_index(recording->trees, struct tree, packed->tree),
                             recording->frames.list->len, error),
    };
    if (!table->nodes || !unpack_facts(table, packed, error) ||
        !unpack_accesses(table, packed, error))
        return NULL;
    return g_steal_pointer(&table);
}

void path_table_free(struct path_table *table)
{
    g_free(table->nodes);
    g_free(table->facts);
    g_free(table->accesses);
    g_free(table);
}

const char *path_table_name(const struct path_table *table, uint32_t node)
{
    const struct frames *frames = &table->recording->frames;
    return frames_string(frames, frames_get(frames, table->nodes->node[node].frame)->name);
}

void path_table_append_path(const struct path_table *table, uint32_t node, GString *out)
{
    size_t length = 0;
    for (uint32_t at = node; at; at = table->nodes->node[at].parent)
        length += 1 + strlen(path_table_name(table, at));
    if (!node)
        g_string_append_c(out, '/');
    char *end = g_string_set_size(out, out->len + length)->str;
    end += out->len;
    for (uint32_t at = node; at; at = table->nodes->node[at].parent) {
        const char *name = path_table_name(table, at);
        size_t size = strlen(name);
        end -= size;
        memcpy(end, name, size); /* NOLINT(bugprone-not-null-terminated-result) */
        *--end = '/';
    }
}

char *path_table_path(const struct path_table *table, uint32_t node)
{
    GString *path = g_string_new(NULL);
    path_table_append_path(table, node, path);
    return g_string_free(path, FALSE);
}

static size_t first_access_from(const struct path_table *table, uint64_t image)
{
    size_t low = 0, high = table->access_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->accesses[middle].image < image)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct access *path_table_accesses(const struct path_table *table, uint32_t image,
                                         size_t *count)
{
    size_t first = first_access_from(table, image);
    *count = first_access_from(table, (uint64_t)image + 1) - first;
    return table->accesses + first;
}

bool path_table_counts(const struct path_table *table, const struct access *access,
                       enum file_profile profile)
{
    return path_is_in(&table->facts[access->node], profile) &&
           (access->ways & file_profiles[profile].ways);
}

int64_t path_size(const struct path_facts *facts, enum file_profile profile)
{
    if (profile == FILES_MISSING || (profile == FILES_OUTPUTS && !(facts->flags & PATH_REMAINS)))
        return 0;
    return profile == FILES_INPUTS ? facts->old_size : facts->size;
}

static struct profile make_profile(uint32_t tree, const struct path_facts *facts, uint32_t count,
                                   enum file_profile which)
{
    struct column_writer nodes = {0}, sizes = {0}, counts = {0};
    for (uint32_t node = 0, previous = 0; node < count; node++) {
        if (!path_is_in(&facts[node], which))
            continue;
        column_writer_add(&nodes, node - previous);
        column_writer_add(&sizes, path_size(&facts[node], which));
        column_writer_add(&counts, 1);
        previous = node;
    }
    struct profile profile = profile_make(file_profile_name(which), NO_IMAGE, 0, tree);
    profile.nodes = column_writer_finish(&nodes);
    profile_add_metric(&profile, metric_find("size"), column_writer_finish(&sizes));
    profile_add_metric(&profile, metric_find("count"), column_writer_finish(&counts));
    return profile;
}

static void pack_facts(struct access_table *table, const struct path_facts *facts, uint32_t count)
{
    struct column_writer types = {0}, flags = {0}, profiles = {0};
    struct column_writer sizes = {0}, shrinkages = {0}, targets = {0};
    for (const struct path_facts *path = facts; path < facts + count; path++) {
        column_writer_add(&types, path->type);
        column_writer_add(&flags, path->flags);
        column_writer_add(&profiles, path->profiles);
        column_writer_add(&sizes, path->size);
        column_writer_add(&shrinkages, (int64_t)((uint64_t)path->old_size - (uint64_t)path->size));
        column_writer_add(&targets, path->target);
    }
    table->types = column_writer_finish(&types);
    table->flags = column_writer_finish(&flags);
    table->profiles = column_writer_finish(&profiles);
    table->sizes = column_writer_finish(&sizes);
    table->shrinkages = column_writer_finish(&shrinkages);
    table->targets = column_writer_finish(&targets);
}

static void pack_accesses(struct access_table *table, const struct access *accesses, size_t count)
{
    struct column_writer images = {0}, nodes = {0}, ways = {0};
    struct access previous = {0};
    for (size_t i = 0; i < count; previous = accesses[i++]) {
        column_writer_add(&images, (int64_t)accesses[i].image - previous.image);
        column_writer_add(&nodes, (int64_t)accesses[i].node - previous.node);
        column_writer_add(&ways, accesses[i].ways);
    }
    table->images = column_writer_finish(&images);
    table->nodes = column_writer_finish(&nodes);
    table->ways = column_writer_finish(&ways);
}

void recording_add_accesses(struct recording *recording, uint32_t tree,
                            const struct path_facts *facts, const struct access *accesses,
                            size_t access_count)
{
    uint32_t count = (uint32_t)g_array_index(recording->trees, struct tree, tree).parents.count + 1;
    struct access_table table = {.tree = tree};
    pack_facts(&table, facts, count);
    pack_accesses(&table, accesses, access_count);
    g_array_append_val(recording->access_tables, table);
    for (enum file_profile profile = FILES_INPUTS; profile < FILE_PROFILE_COUNT; profile++)
        recording_add_profile(recording, make_profile(tree, facts, count, profile));
}
