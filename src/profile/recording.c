#include "profile/recording.h"

void image_clear(struct image *image)
{
    g_free(image->machine);
    g_free(image->name);
    g_free(image->executable);
    g_strfreev(image->arguments);
    g_free(image->directory);
    g_free(image->rules);
}

static void snapshot_clear(void *item)
{
    g_free(((struct snapshot *)item)->label);
}

static void profile_metric_clear(void *item)
{
    struct profile_metric *metric = item;
    g_free(metric->name);
    column_clear(&metric->values);
}

void profile_clear(struct profile *profile)
{
    g_free(profile->name);
    column_clear(&profile->nodes);
    g_array_unref(profile->metrics);
}

static void timeline_clear(void *item)
{
    struct timeline *timeline = item;
    g_free(timeline->profile);
    g_free(timeline->metric);
    column_clear(&timeline->times);
    column_clear(&timeline->totals);
    column_clear(&timeline->change_counts);
    column_clear(&timeline->nodes);
    column_clear(&timeline->changes);
}

static void mapping_table_clear(void *item)
{
    struct mapping_table *table = item;
    g_clear_pointer(&table->mappings, g_array_unref);
    column_clear(&table->resident);
}

static void block_table_clear(void *item)
{
    struct block_table *table = item;
    column_clear(&table->starts);
    column_clear(&table->nodes);
    column_clear(&table->sizes);
    column_clear(&table->flags);
}

static void access_table_clear(void *item)
{
    struct access_table *table = item;
    struct column *columns[] = {&table->types,  &table->flags,      &table->profiles,
                                &table->sizes,  &table->shrinkages, &table->targets,
                                &table->images, &table->nodes,      &table->ways};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        column_clear(columns[i]);
}

static void note_clear(void *item)
{
    struct note *note = item;
    g_free(note->text);
    g_free(note->profile);
}

static void thread_life_clear(void *item)
{
    g_free(((struct thread_life *)item)->name);
}

static GArray *list_new(size_t item_size, GDestroyNotify clear)
{
    GArray *list = g_array_new(FALSE, FALSE, item_size);
    g_array_set_clear_func(list, clear);
    return list;
}

struct recording *recording_new(const char *recorder)
{
    struct recording *recording = g_new(struct recording, 1);
    *recording = (struct recording){
        .recorder = g_strdup(recorder),
        .start_time = g_get_real_time() * 1000,
        .wait_status = -1,
        .images = list_new(sizeof(struct image), (GDestroyNotify)image_clear),
        .snapshots = list_new(sizeof(struct snapshot), snapshot_clear),
        .trees = list_new(sizeof(struct tree), (GDestroyNotify)tree_clear),
        .profiles = list_new(sizeof(struct profile), (GDestroyNotify)profile_clear),
        .timelines = list_new(sizeof(struct timeline), timeline_clear),
        .notes = list_new(sizeof(struct note), note_clear),
        .mapping_tables = list_new(sizeof(struct mapping_table), mapping_table_clear),
        .block_tables = list_new(sizeof(struct block_table), block_table_clear),
        .module_places = list_new(sizeof(struct module_place), NULL),
        .access_tables = list_new(sizeof(struct access_table), access_table_clear),
        .goroutine_groups = list_new(sizeof(struct goroutine_group), NULL),
        .thread_lives = list_new(sizeof(struct thread_life), thread_life_clear),
    };
    frames_init(&recording->frames);
    return recording;
}

void recording_free(struct recording *recording)
{
    g_free(recording->source);
    g_free(recording->recorder);
    g_strfreev(recording->command);
    frames_clear(&recording->frames);
    g_array_unref(recording->images);
    g_array_unref(recording->snapshots);
    g_array_unref(recording->trees);
    g_array_unref(recording->profiles);
    g_array_unref(recording->timelines);
    g_array_unref(recording->notes);
    g_array_unref(recording->mapping_tables);
    g_array_unref(recording->block_tables);
    g_array_unref(recording->module_places);
    g_array_unref(recording->access_tables);
    g_array_unref(recording->goroutine_groups);
    g_array_unref(recording->thread_lives);
    g_free(recording);
}

uint32_t recording_add_image(struct recording *recording, struct image image)
{
    return g_array_append_val(recording->images, image)->len - 1;
}

uint32_t recording_add_snapshot(struct recording *recording, struct snapshot snapshot)
{
    return g_array_append_val(recording->snapshots, snapshot)->len - 1;
}

uint32_t recording_add_tree(struct recording *recording, struct tree tree)
{
    return g_array_append_val(recording->trees, tree)->len - 1;
}

uint32_t recording_add_profile(struct recording *recording, struct profile profile)
{
    return g_array_append_val(recording->profiles, profile)->len - 1;
}

uint32_t recording_add_timeline(struct recording *recording, struct timeline timeline)
{
    return g_array_append_val(recording->timelines, timeline)->len - 1;
}

uint32_t recording_add_mapping_table(struct recording *recording, struct mapping_table table)
{
    return g_array_append_val(recording->mapping_tables, table)->len - 1;
}

uint32_t recording_add_block_table(struct recording *recording, struct block_table table)
{
    return g_array_append_val(recording->block_tables, table)->len - 1;
}

static void add_note(struct recording *recording, struct note note)
{
    for (size_t i = 0; i < recording->notes->len; i++) {
        const struct note *other = &g_array_index(recording->notes, struct note, i);
        if (other->kind == note.kind && other->image == note.image &&
            g_str_equal(other->text, note.text) && g_strcmp0(other->profile, note.profile) == 0) {
            note_clear(&note);
            return;
        }
    }
    g_array_append_val(recording->notes, note);
}

void recording_add_note(struct recording *recording, enum note_kind kind, uint32_t image,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_note(recording, (struct note){kind, image, g_strdup_vprintf(format, arguments), NULL});
    va_end(arguments);
}

void recording_add_profile_note(struct recording *recording, enum note_kind kind,
                                const char *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_note(recording,
             (struct note){kind, NO_IMAGE, g_strdup_vprintf(format, arguments), g_strdup(profile)});
    va_end(arguments);
}

struct profile profile_make(const char *name, uint32_t image, uint32_t snapshot, uint32_t tree)
{
    return (struct profile){
        .name = g_strdup(name),
        .image = image,
        .snapshot = snapshot,
        .tree = tree,
        .metrics = list_new(sizeof(struct profile_metric), profile_metric_clear),
    };
}

void profile_add_metric(struct profile *profile, const struct metric *metric, struct column values)
{
    struct profile_metric added = {g_strdup(metric->name), metric->unit, metric->merge, values};
    g_array_append_val(profile->metrics, added);
}

const struct profile_metric *profile_find_metric(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->metrics->len; i++) {
        const struct profile_metric *metric =
            &g_array_index(profile->metrics, struct profile_metric, i);
        if (g_ascii_strcasecmp(metric->name, name) == 0)
            return metric;
    }
    return NULL;
}

static struct column column_of_one(int64_t value)
{
    struct column_writer writer = {0};
    column_writer_add(&writer, value);
    return column_writer_finish(&writer);
}

void recording_add_unknown_profile(struct recording *recording, const char *name)
{
    struct profile profile =
        profile_make(name, NO_IMAGE, 0, recording_add_tree(recording, (struct tree){0}));
    profile.nodes = column_of_one(0);
    const struct profile_type *type = profile_type_find(name);
    for (const char *const *metric = type->metrics; *metric; metric++)
        profile_add_metric(&profile, metric_of(type, *metric), column_of_one(METRIC_UNKNOWN));
    recording_add_profile(recording, profile);
}

uint32_t recording_add_nameless_image(struct recording *recording)
{
    struct image image = {.machine = g_strdup(""),
                          .name = g_strdup(""),
                          .executable = g_strdup(""),
                          .arguments = g_new0(char *, 1)};
    return recording_add_image(recording, image);
}

const char *recording_machine(const struct recording *recording)
{
    const struct image *images = (const struct image *)recording->images->data;
    for (size_t i = 1; i < recording->images->len; i++)
        if (g_strcmp0(images[i].machine, images->machine) != 0)
            return NULL;
    return recording->images->len ? images->machine : NULL;
}
