#include "import/pprof.h"

#include "base/error.h"
#include "import/pprof_stacks.h"
#include "profile/accesses.h"
#include "profile/pprof.h"

enum {
    MOST_SAMPLE_TYPES = 64,
    MOST_COMMENTS = 256,
    LONGEST_NAME = 100,
    LONGEST_NOTE = 2000,
};

static const struct known_type {
    const char *type;
    enum unit unit;
    const char *profile, *metric;
} known_types[] = {
    {"inuse_space", UNIT_BYTES, "heap", "live"},
    {"inuse_objects", UNIT_COUNT, "heap", "live_count"},
    {"alloc_space", UNIT_BYTES, "heap", "allocated"},
    {"alloc_objects", UNIT_COUNT, "heap", "allocations"},
    {"contentions", UNIT_COUNT, "block", "count"},
    {"delay", UNIT_NANOSECONDS, "block", "delay"},
    {"cpu", UNIT_NANOSECONDS, "cpu", "delay"},
    {"samples", UNIT_COUNT, "cpu", "count"},
};

/* Any other unit is a count. */
static const struct known_unit {
    const char *name;
    enum unit unit;
    int64_t scale;
} known_units[] = {
    {"count", UNIT_COUNT, 1},
    {"bytes", UNIT_BYTES, 1},
    {"kilobytes", UNIT_BYTES, 1 << 10},
    {"megabytes", UNIT_BYTES, 1 << 20},
    {"nanoseconds", UNIT_NANOSECONDS, 1},
    {"microseconds", UNIT_NANOSECONDS, 1000},
    {"milliseconds", UNIT_NANOSECONDS, 1000000},
    {"seconds", UNIT_NANOSECONDS, 1000000000},
};

static const struct known_unit *find_unit(struct pprof_file *file, const Pprof__ValueType *type)
{
    const char *name = pprof_file_string(file, type->unit);
    for (size_t i = 0; i < G_N_ELEMENTS(known_units); i++)
        if (g_ascii_strcasecmp(known_units[i].name, name) == 0)
            return &known_units[i];
    return &known_units[0];
}

static const struct known_type *find_type(struct pprof_file *file, const Pprof__ValueType *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_types); i++)
        if (g_str_equal(known_types[i].type, pprof_file_string(file, type->type)) &&
            known_types[i].unit == find_unit(file, type)->unit)
            return &known_types[i];
    return NULL;
}

/* As in pprof, it is the last unless the file names another. */
static size_t find_default_type(struct pprof_file *file)
{
    const Pprof__Profile *tables = file->tables;
    const char *wanted = pprof_file_string(file, tables->default_sample_type);
    size_t i = 0;
    while (i + 1 < tables->n_sample_types &&
           !g_str_equal(wanted, pprof_file_string(file, tables->sample_types[i]->type)))
        i++;
    return i;
}

/* What follows `prefix` in a comment, or NULL. */
static const char *read_comment(struct pprof_file *file, size_t index, const char *prefix)
{
    const char *comment = pprof_file_string(file, file->tables->comments[index]);
    return g_str_has_prefix(comment, prefix) ? comment + strlen(prefix) : NULL;
}

static const char *find_profile_name(struct pprof_file *file)
{
    const Pprof__Profile *tables = file->tables;
    const char *name = NULL;
    for (size_t i = 0; !name && i < MIN(tables->n_comments, MOST_COMMENTS); i++)
        name = read_comment(file, i, PPROF_PROFILE_COMMENT);
    for (size_t i = tables->n_sample_types; !name && i--;) {
        const struct known_type *known = find_type(file, tables->sample_types[i]);
        name = known ? known->profile : NULL;
    }
    return name ?: pprof_file_string(file, tables->sample_types[find_default_type(file)]->type);
}

/* Views take a file profile from its table of accesses, which pprof has no room for. */
static char *name_profile(struct pprof_file *file)
{
    const char *name = find_profile_name(file);
    if (file_profile_find(name) != FILE_PROFILE_COUNT)
        return g_strdup("paths");
    return g_strndup(*name ? name : "samples", LONGEST_NAME);
}

static void add_metric(struct profile *profile, struct pprof_file *file, size_t index,
                       struct column_writer *values)
{
    const Pprof__ValueType *type = file->tables->sample_types[index];
    const struct known_type *known = find_type(file, type);
    const char *own = pprof_file_string(file, type->type);
    /* Go gives every kind of wait the sample types of `block`. */
    bool is_known =
        known && (g_str_equal(known->profile, profile->name) || g_str_equal(own, "contentions"));
    struct metric metric = {is_known ? known->metric : own, find_unit(file, type)->unit, MERGE_SUM,
                            ""};
    const struct metric *namesake = metric_find(metric.name);
    bool is_taken = !*metric.name || profile_find_metric(profile, metric.name) ||
                    (namesake && namesake->unit != metric.unit);
    g_autofree char *name = is_taken ? g_strdup_printf("%.*s_%zu", LONGEST_NAME, own, index + 1)
                                     : g_strndup(metric.name, LONGEST_NAME);
    metric.name = name;
    profile_add_metric(profile, &metric, column_writer_finish(&values[index]));
}

static gboolean add_profile(struct recording *recording, struct pprof_file *file,
                            const struct import_options *options, GError **error)
{
    const Pprof__Profile *tables = file->tables;
    OWNED(pprof_stacks) stacks = pprof_stacks_new(file, recording, options);
    struct column_writer nodes = {0}, values[MOST_SAMPLE_TYPES] = {0};
    int64_t scales[MOST_SAMPLE_TYPES] = {0}, previous = 0;
    for (size_t i = 0; i < tables->n_sample_types; i++)
        scales[i] = find_unit(file, tables->sample_types[i])->scale;
    bool fits = true;
    for (Pprof__Sample *sample; fits && (sample = pprof_file_take_sample(file));) {
        int64_t node = pprof_stacks_add(stacks, sample), value;
        fits = node != 0;
        column_writer_add(&nodes, node - previous);
        previous = node;
        for (size_t i = 0; i < sample->n_values; i++) {
            bool overflows = __builtin_mul_overflow(sample->values[i], scales[i], &value);
            column_writer_add(&values[i], overflows ? METRIC_UNKNOWN : value);
        }
        pprof__sample__free_unpacked(sample, NULL);
    }
    g_autofree char *name = name_profile(file);
    struct profile profile =
        profile_make(name, NO_IMAGE, recording_add_snapshot(recording, (struct snapshot){0}),
                     recording_add_tree(recording, pprof_stacks_finish(stacks)));
    profile.nodes = column_writer_finish(&nodes);
    size_t first = find_default_type(file);
    for (size_t i = 0; i < tables->n_sample_types; i++)
        add_metric(&profile, file, (first + i) % tables->n_sample_types, values);
    recording_add_profile(recording, profile);
    return fits ||
           fail(error, ERROR_FAILED, "the pprof profile has more inlined calls than is believable");
}

static void note_sampling(struct recording *recording, struct pprof_file *file)
{
    const Pprof__ValueType *type = file->tables->period_type;
    if (!type)
        return;
    const struct known_unit *unit = find_unit(file, type);
    int64_t period;
    if (!__builtin_mul_overflow(file->tables->period, unit->scale, &period) && period > 1)
        recording_add_note(recording, NOTE_ESTIMATED, NO_IMAGE,
                           "the figures are scaled up from samples, about one in %s",
                           unit_format(unit->unit, period).text);
    else if (g_str_equal(pprof_file_string(file, type->type), "contentions"))
        recording_add_note(recording, NOTE_ESTIMATED, NO_IMAGE,
                           "Go samples waits unless its rate is 1, and the file omits the rate");
}

static void note_comments(struct recording *recording, struct pprof_file *file)
{
    static const char *const prefixes[NOTE_KIND_COUNT] = {
        [NOTE_HINT] = "note: ",
        [NOTE_INCOMPLETE] = "incomplete: ",
        [NOTE_ESTIMATED] = "estimated: ",
    };
    for (size_t i = 0; i < MIN(file->tables->n_comments, MOST_COMMENTS); i++) {
        for (enum note_kind kind = 0; kind < NOTE_KIND_COUNT; kind++) {
            const char *text = read_comment(file, i, prefixes[kind]);
            if (text)
                recording_add_note(recording, kind, NO_IMAGE, "%.*s", LONGEST_NOTE, text);
        }
    }
}

static void note_damage(struct recording *recording, const struct pprof_file *file)
{
    if (file->is_cut)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "the pprof profile is cut or damaged at byte %zu", file->size);
    if (file->mistakes)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "the pprof profile has damaged samples, or lacks names that it uses");
}

static gboolean check_types(struct pprof_file *file, GError **error)
{
    size_t count = file->tables->n_sample_types;
    if (count > MOST_SAMPLE_TYPES)
        return fail(error, ERROR_FAILED,
                    "the pprof profile has %zu sample types, and %d can be read", count,
                    MOST_SAMPLE_TYPES);
    for (size_t i = 0; i < count; i++) {
        pprof_file_string(file, file->tables->sample_types[i]->type);
        pprof_file_string(file, file->tables->sample_types[i]->unit);
    }
    return (count && !file->mistakes) ||
           fail(error, ERROR_FAILED,
                "the pprof profile is cut or damaged at byte %zu, before it says what it counts",
                file->size);
}

struct recording *import_pprof(struct input *input, const struct import_options *options,
                               GError **error)
{
    OWNED(pprof_file) file = pprof_file_read(input, error);
    if (!file || !check_types(file, error))
        return NULL;
    OWNED(recording) recording = recording_new(PPROF_RECORDER);
    recording->duration = MAX(file->tables->duration_nanos, 0);
    recording->start_time = recording->duration ? MAX(file->tables->time_nanos, 0) : 0;
    if (!add_profile(recording, file, options, error))
        return NULL;
    note_sampling(recording, file);
    note_comments(recording, file);
    note_damage(recording, file);
    return g_steal_pointer(&recording);
}
