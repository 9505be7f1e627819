#include "view/catalogue.h"

#include "base/error.h"
#include "base/suggest.h"
#include "profile/imported.h"
#include "profile/pprof.h"
#include "view/rules.h"
#include "view/waits/ranking.h"

/* The profiles that a recorder fills, its default first. */
static const struct promise {
    const char *recorder, *profile;
    bool certain; /* if a recording stores no such profile, that one is empty and not absent */
} promises[] = {
    {"heap", "holders", false},  {"snapshot", "holders", false}, {"heap", "heap", true},
    {"heap", "mmap", true},      {"heap", "sizes", true},        {"heap", "pool", false},
    {"snapshot", "rss", true},   {"snapshot", "heap", false},    {"snapshot", "mmap", false},
    {"snapshot", "maps", false}, {"pages", "pages", true},       {"files", "inputs", true},
    {"files", "outputs", true},  {"files", "scratch", true},     {"files", "probed", true},
    {"files", "missing", true},  {"files", "listed", true},      {"files", "executed", true},
    {"waits", "block", true},    {"waits", "io", true},          {"waits", "sleep", true},
    {"waits", "sched", true},    {"waits", "partial", true},     {"waits", "syscall", true},
    {"waits", "waker", true},    {"waits", "handover", true},    {"waits", "cpu", true},
};

void catalogue_add_promised(struct recording *recording)
{
    for (size_t i = 0; i < G_N_ELEMENTS(promises); i++)
        if (g_str_equal(promises[i].recorder, recording->recorder))
            recording_add_unknown_profile(recording, promises[i].profile);
}

static gboolean same_name(const void *a, const void *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

static void add_name(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, same_name, NULL))
        g_ptr_array_add(names, (void *)name);
}

GPtrArray *catalogue_profiles(const GPtrArray *recordings)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    GPtrArray *ordered = g_ptr_array_new();
    for (size_t i = 0; i < recordings->len; i++) {
        const struct recording *recording = recordings->pdata[i];
        for (size_t j = 0; j < G_N_ELEMENTS(promises); j++)
            if (promises[j].certain && g_strcmp0(promises[j].recorder, recording->recorder) == 0)
                add_name(ordered, promises[j].profile);
        for (size_t j = 0; j < recording->profiles->len; j++)
            add_name(found, g_array_index(recording->profiles, struct profile, j).name);
    }
    for (const struct profile_type *type = profile_types; type->name; type++)
        if (g_ptr_array_find_with_equal_func(found, type->name, same_name, NULL))
            add_name(ordered, type->name);
    for (size_t i = 0; i < found->len; i++)
        add_name(ordered, found->pdata[i]);
    return ordered;
}

bool catalogue_has_profile(const GPtrArray *recordings, const char *profile)
{
    g_autoptr(GPtrArray) names = catalogue_profiles(recordings);
    return g_ptr_array_find_with_equal_func(names, profile, same_name, NULL);
}

bool catalogue_has_mappings(const GPtrArray *recordings)
{
    return catalogue_has_profile(recordings, "maps") || catalogue_has_profile(recordings, "pages");
}

const struct metric *catalogue_find_metric(const GArray *list, const char *name)
{
    for (size_t i = 0; i < list->len; i++)
        if (same_name(g_array_index(list, struct metric, i).name, name))
            return &g_array_index(list, struct metric, i);
    return NULL;
}

struct metric profile_metric_describe(const struct profile *profile, size_t index)
{
    const struct profile_metric *stored =
        &g_array_index(profile->metrics, struct profile_metric, index);
    return (struct metric){stored->name, stored->unit, stored->merge, ""};
}

static void add_stored_metrics(GArray *list, const struct profile *profile)
{
    for (size_t i = 0; i < profile->metrics->len; i++) {
        struct metric metric = profile_metric_describe(profile, i);
        if (!catalogue_find_metric(list, metric.name))
            g_array_append_val(list, metric);
    }
}

static void add_metrics_of(GArray *list, const GPtrArray *recordings, const char *profile)
{
    for (size_t i = 0; i < recordings->len; i++) {
        const GArray *stored = ((const struct recording *)recordings->pdata[i])->profiles;
        for (size_t j = 0; j < stored->len; j++)
            if (same_name(g_array_index(stored, struct profile, j).name, profile))
                add_stored_metrics(list, &g_array_index(stored, struct profile, j));
    }
}

GArray *catalogue_metrics(const GPtrArray *recordings, const char *profile)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct metric));
    const struct profile_type *type = profile_type_find(profile);
    for (size_t i = 0; type && type->metrics[i]; i++)
        g_array_append_vals(list, metric_of(type, type->metrics[i]), 1);
    add_metrics_of(list, recordings, profile);
    return list;
}

GArray *catalogue_measured_metrics(const GPtrArray *recordings, const char *profile)
{
    GArray *list = catalogue_metrics(recordings, profile);
    g_autoptr(GArray) stored = g_array_new(FALSE, FALSE, sizeof(struct metric));
    add_metrics_of(stored, recordings, profile);
    for (guint i = list->len; stored->len && i--;)
        if (!catalogue_find_metric(stored, g_array_index(list, struct metric, i).name))
            g_array_remove_index(list, i);
    return list;
}

static bool has_metric(const GPtrArray *recordings, const char *profile, const char *metric)
{
    g_autoptr(GArray) list = catalogue_metrics(recordings, profile);
    return catalogue_find_metric(list, metric) != NULL;
}

static bool asks_for_stacks(const struct query *query)
{
    if (query->profile)
        return same_name(query->profile, "heap") || same_name(query->profile, "mmap");
    if (query->metric)
        return has_metric(query->shown.recordings, "heap", query->metric);
    return query->rules && !rules_apply_to(query->rules, "maps");
}

/* Rules choose the profile that they are about, and mappings if they are about both. */
static const char *choose_for_rules(const struct query *query, const GPtrArray *names)
{
    static const char *const preferred[] = {"maps", "pages", "heap"};
    for (size_t i = 0; i < G_N_ELEMENTS(preferred) + names->len; i++) {
        const char *name =
            i < G_N_ELEMENTS(preferred) ? preferred[i] : names->pdata[i - G_N_ELEMENTS(preferred)];
        if (catalogue_has_profile(query->shown.recordings, name) &&
            rules_apply_to(query->rules, name) &&
            (!query->metric || has_metric(query->shown.recordings, name, query->metric)))
            return name;
    }
    return NULL;
}

static const char *choose_profile(const struct query *query, GError **error)
{
    g_autoptr(GPtrArray) names = catalogue_profiles(query->shown.recordings);
    guint found;
    if (!names->len) {
        fail(error, ERROR_FAILED, "the recording holds no profile");
        return NULL;
    }
    if (query->profile) {
        /* The first of several file profiles stands for them all. */
        unsigned files = file_profiles_parse(query->profile);
        const char *name = files ? file_profile_name(g_bit_nth_lsf(files, -1)) : query->profile;
        if (g_ptr_array_find_with_equal_func(names, name, same_name, &found))
            return names->pdata[found];
        fail_unknown(error, "profile", query->profile, names);
        return NULL;
    }
    const struct recording *first = query->shown.recordings->pdata[0];
    if (recording_is_go(first) || recording_is_waits(first))
        return wait_kind_longest(query->shown.recordings, error);
    const char *chosen = query->rules ? choose_for_rules(query, names) : NULL;
    for (size_t i = 0; !chosen && query->metric && i < names->len; i++)
        if (has_metric(query->shown.recordings, names->pdata[i], query->metric))
            chosen = names->pdata[i];
    return chosen ? chosen : names->pdata[0];
}

const char *catalogue_choose_profile(const struct query *query, GError **error)
{
    if (recording_is_snapshots(query->shown.recordings->pdata[0]) && asks_for_stacks(query) &&
        !catalogue_has_profile(query->shown.recordings, "heap")) {
        fail(error, ERROR_FAILED,
             "the snapshot has no call stacks: start the program with 'proclens heap -- CMD'");
        return NULL;
    }
    if (query->paths.needed_by && !catalogue_has_profile(query->shown.recordings, "inputs")) {
        fail(error, ERROR_USAGE, "%s is for what 'proclens files -- CMD' records",
             query->paths.needed_by);
        return NULL;
    }
    const char *profile = choose_profile(query, error);
    bool hides_in_list = query->paths.shape == PATHS_TOTAL && (query->filter.actions & FILTER_HIDE);
    if (profile && file_profiles_parse(profile) && (query->rules || hides_in_list)) {
        fail(error, ERROR_USAGE, "%s does not apply to a list of paths",
             query->rules ? "--rules" : "--hide");
        return NULL;
    }
    if (profile && query->by_machine && (query->rules || file_profiles_parse(profile))) {
        fail(error, ERROR_USAGE,
             "--by-machine does not apply to %s: choose one with --machine NAME",
             query->rules ? "buckets" : "paths");
        return NULL;
    }
    if (profile && query->rules && !rules_apply_to(query->rules, profile)) {
        fail(error, ERROR_USAGE, "the rules %s are about %s, and the %s profile is not",
             query->rules->name,
             rules_subject_of(profile) == SUBJECT_STACKS ? "mappings" : "call stacks", profile);
        return NULL;
    }
    return profile;
}

/* The first that was measured: a maps file, for one, has no rss. */
static const char *default_metric(const GPtrArray *recordings, const char *profile,
                                  const GArray *list)
{
    g_autoptr(GArray) stored = g_array_new(FALSE, FALSE, sizeof(struct metric));
    add_metrics_of(stored, recordings, profile);
    const struct recording *first = recordings->pdata[0];
    if (stored->len && g_strcmp0(first->recorder, PPROF_RECORDER) == 0)
        return g_array_index(stored, struct metric, 0).name;
    for (size_t i = 0; i < list->len; i++)
        if (catalogue_find_metric(stored, g_array_index(list, struct metric, i).name))
            return g_array_index(list, struct metric, i).name;
    return g_array_index(list, struct metric, 0).name;
}

/* Only the last snapshot of a massif file has the peak. */
static bool follows_dumps(const struct query *query)
{
    const struct recording *first = query->shown.recordings->pdata[0];
    return g_strcmp0(first->recorder, DUMP_RECORDER) == 0 && first->snapshots->len > 1 &&
           (query->shown.snapshot || query->base.snapshot || query->series_length);
}

gboolean catalogue_choose_metric(const struct query *query, const char *profile,
                                 struct metric *chosen, GError **error)
{
    g_autoptr(GArray) list = catalogue_metrics(query->shown.recordings, profile);
    if (!list->len)
        return fail(error, ERROR_FAILED, "the %s profile has no metric", profile);
    const char *name = query->metric;
    bool wants_live =
        query->shown.at_time || follows_dumps(query) ||
        (recording_has_marks(query->shown.recordings->pdata[0]) &&
         MAX(query->shown.snapshot, query->base.snapshot) > 1 && !same_name(profile, "sizes")) ||
        (recording_is_snapshots(query->shown.recordings->pdata[0]) && same_name(profile, "heap"));
    if (!name && query->has_budget && file_profiles_parse(profile))
        name = "count";
    if (!name)
        name = wants_live ? "live" : default_metric(query->shown.recordings, profile, list);
    const struct metric *found = catalogue_find_metric(list, name);
    if (found) {
        *chosen = *found;
        return TRUE;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < list->len; i++)
        add_name(names, g_array_index(list, struct metric, i).name);
    g_autofree char *what = g_strconcat(profile, " metric", NULL);
    return fail_unknown(error, what, name, names);
}

struct rules *catalogue_load_own_rules(const GPtrArray *recordings)
{
    const GArray *images = ((const struct recording *)recordings->pdata[0])->images;
    const char *name = images->len ? g_array_index(images, struct image, 0).rules : NULL;
    OWNED(rules)
    rules = name && catalogue_has_mappings(recordings) ? rules_load_named(name, NULL) : NULL;
    return rules && rules->trees[SUBJECT_MAPPINGS] ? g_steal_pointer(&rules) : NULL;
}
