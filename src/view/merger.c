#include "view/merger.h"

#include "view/catalogue.h"
#include "view/machines.h"
#include "view/merger_tree.h"

struct merger {
    const struct query *query;
    enum merger_grain grain;
    struct recording *merge;
    struct frame_copier copier;
    GPtrArray *trees;        /* those that can still grow */
    GHashTable *tree_index;  /* by image, profile and metrics */
    GHashTable *sum_images;  /* by machine */
    GHashTable *known_notes; /* a set */
};

/* One recording on its way in. */
struct intake {
    struct merger *merger;
    const struct recording *recording;
    uint32_t *images; /* for each image and then for NO_IMAGE, 1 more than its copy; or 0 */
    bool names_pids;
    struct tree_cache cache;
};

struct merger *merger_new(const struct query *query, enum merger_grain grain)
{
    struct merger *merger = g_new(struct merger, 1);
    struct recording *merge = recording_new(NULL);
    *merger = (struct merger){
        .query = query,
        .grain = grain,
        .merge = merge,
        .copier = frame_copier_make(&merge->frames),
        .trees = g_ptr_array_new(),
        .tree_index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .sum_images = g_hash_table_new(g_str_hash, g_str_equal),
        .known_notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    recording_add_snapshot(merge, (struct snapshot){.label = g_strdup(MERGE_LABEL)});
    return merger;
}

static void finish_trees(struct merger *merger)
{
    for (size_t i = 0; i < merger->trees->len; i++)
        merger_tree_finish(merger->trees->pdata[i], merger->merge);
    g_ptr_array_set_size(merger->trees, 0);
    g_hash_table_remove_all(merger->tree_index);
}

void merger_free(struct merger *merger)
{
    finish_trees(merger);
    g_clear_pointer(&merger->merge, recording_free);
    frame_copier_clear(&merger->copier);
    g_ptr_array_unref(merger->trees);
    g_hash_table_unref(merger->tree_index);
    g_hash_table_unref(merger->sum_images);
    g_hash_table_unref(merger->known_notes);
    g_free(merger);
}

/* It stands for many processes of a machine, and matches what chose them. */
static uint32_t find_sum_image(struct merger *merger, const char *machine)
{
    void *known;
    if (g_hash_table_lookup_extended(merger->sum_images, machine, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t index = recording_add_nameless_image(merger->merge);
    struct image *image = &g_array_index(merger->merge->images, struct image, index);
    g_free(image->machine);
    g_free(image->name);
    image->machine = g_strdup(machine);
    image->name = g_strdup(merger->query->process ?: "all processes");
    query_names_pid(merger->query, &image->pid);
    g_hash_table_insert(merger->sum_images, image->machine, GUINT_TO_POINTER(index));
    return index;
}

static uint32_t copy_image(struct intake *intake, uint32_t index)
{
    struct merger *merger = intake->merger;
    const struct query *query = merger->query;
    if (merger->grain == MERGER_SUMS || index == NO_IMAGE) {
        bool needs_machine = merger->grain == MERGER_PROCESSES || query->machine ||
                             query->by_machine || intake->names_pids;
        return find_sum_image(merger, needs_machine ? machine_of(intake->recording, index) : "");
    }
    struct image image = g_array_index(intake->recording->images, struct image, index);
    image.machine = g_strdup(image.machine);
    image.rules = g_strdup(image.rules);
    image.name = g_strdup(image.name);
    image.executable = g_strdup(image.executable);
    image.arguments = g_strdupv(image.arguments);
    image.directory = g_strdup(image.directory);
    return recording_add_image(merger->merge, image);
}

static uint32_t find_image(struct intake *intake, uint32_t index)
{
    uint32_t *known = &intake->images[MIN(index, intake->recording->images->len)];
    return (*known = *known ?: copy_image(intake, index) + 1) - 1;
}

/* Profiles with other metrics stay apart, so that a view still sees what was not measured. */
static struct merger_tree *find_tree(struct merger *merger, const struct profile *profile,
                                     uint32_t image)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%u %u %s", image, profile->metrics->len, profile->name);
    for (size_t i = 0; i < profile->metrics->len; i++) {
        struct metric metric = profile_metric_describe(profile, i);
        g_string_append_printf(key, "\n%d %s", metric.unit, metric.name);
    }
    struct merger_tree *tree = g_hash_table_lookup(merger->tree_index, key->str);
    if (tree)
        return tree;
    tree = merger_tree_new(profile, image);
    g_ptr_array_add(merger->trees, tree);
    g_hash_table_insert(merger->tree_index, g_strdup(key->str), tree);
    return tree;
}

static gboolean add_parts(struct intake *intake, struct selection *selection, GError **error)
{
    struct merger *merger = intake->merger;
    for (size_t i = 0; i < selection->parts->len; i++) {
        const struct part *part = &g_array_index(selection->parts, struct part, i);
        g_array_set_size(selection->metrics, part->profile->metrics->len);
        for (size_t j = 0; j < selection->metrics->len; j++)
            g_array_index(selection->metrics, struct metric, j) =
                profile_metric_describe(part->profile, j);
        OWNED(rows) rows = rows_unpack(selection, part, &intake->cache, error);
        if (!rows)
            return FALSE;
        merger_tree_add(find_tree(merger, part->profile, find_image(intake, part->image)), rows,
                        &merger->copier);
        if (merger->grain == MERGER_PROCESSES)
            finish_trees(merger);
    }
    return TRUE;
}

static void add_notes(struct intake *intake, const struct selection *selection)
{
    struct merger *merger = intake->merger;
    for (size_t i = 0; i < intake->recording->notes->len; i++) {
        struct note note = g_array_index(intake->recording->notes, struct note, i);
        if (note.image != NO_IMAGE &&
            !selection_has_image(selection, intake->recording, note.image))
            continue;
        bool has_image = note.image != NO_IMAGE && merger->grain == MERGER_PROCESSES;
        note.image = has_image ? find_image(intake, note.image) : NO_IMAGE;
        if (!g_hash_table_add(merger->known_notes,
                              g_strdup_printf("%d %u %s\n%s", note.kind, note.image,
                                              note.profile ?: "", note.text)))
            continue;
        note.text = g_strdup(note.text);
        note.profile = g_strdup(note.profile);
        g_array_append_val(merger->merge->notes, note);
    }
}

static bool has_process_frames(const struct frames *frames)
{
    for (uint32_t i = 1; i < frames->list->len; i++)
        if (frames_get(frames, i)->kind == FRAME_PROCESS)
            return true;
    return false;
}

static gboolean add_profiles(struct intake *intake, const GPtrArray *alone, GError **error)
{
    const struct query *wanted = intake->merger->query;
    struct query query = {.shown = {.recordings = alone, .snapshot = wanted->shown.snapshot},
                          .process = wanted->process,
                          .machine = wanted->machine,
                          .by_machine = wanted->process != NULL};
    const struct selection chooser = {.query = &query};
    if (!selection_has_any_image(&chooser, intake->recording))
        return TRUE;
    g_autoptr(GPtrArray) names = catalogue_profiles(alone);
    for (size_t i = 0; i < names->len; i++) {
        query.profile = names->pdata[i];
        OWNED(selection) selection = selection_new(&query, error);
        if (!selection || !add_parts(intake, selection, error))
            return FALSE;
    }
    add_notes(intake, &chooser);
    return TRUE;
}

gboolean merger_add(struct merger *merger, struct recording *recording, GError **error)
{
    struct recording *merge = merger->merge;
    if (!merge->recorder) {
        merge->recorder = g_strdup(recording->recorder);
        merge->start_time = recording->start_time;
    }
    merge->duration = MAX(merge->duration, recording->duration);
    merge->is_uploaded |= recording->is_uploaded;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, recording);
    g_autofree uint32_t *images = g_new0(uint32_t, recording->images->len + 1);
    bool names_pids =
        query_names_pid(merger->query, &(int32_t){0}) || has_process_frames(&recording->frames);
    struct intake intake = {merger, recording, images, names_pids, {0}};
    frame_copier_begin(&merger->copier, &recording->frames);
    gboolean added = add_profiles(&intake, alone, error);
    tree_cache_clear(&intake.cache);
    return added;
}

struct recording *merger_peek(const struct merger *merger)
{
    return merger->merge;
}

struct recording *merger_finish(struct merger *merger)
{
    finish_trees(merger);
    return g_steal_pointer(&merger->merge);
}
