#include "view/catalogue.h"

#include "base/error.h"
#include "base/suggest.h"

/* The profiles that a recorder fills, its default first. */
static const struct promise {
    const char *recorder, *profile;
    bool certain; /* if a recording stores no such profile, that one is empty and not absent */
} promises[] = {
    {"heap", "heap", true},      {"heap", "mmap", true},      {"heap", "sizes", true},
    {"snapshot", "rss", true},   {"snapshot", "heap", false}, {"snapshot", "mmap", false},
    {"snapshot", "maps", false}, {"pages", "pages", true},
};

void catalogue_add_promised(struct recording *recording)
{
    for (size_t i = 0; i < G_N_ELEMENTS(promises); i++)
        if (g_str_equal(promises[i].recorder, recording->recorder))
            recording_add_profile(recording, profile_make(promises[i].profile, NO_IMAGE, 0, 0));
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

static GPtrArray *list_profiles(const GPtrArray *recordings)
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
    g_autoptr(GPtrArray) names = list_profiles(recordings);
    return g_ptr_array_find_with_equal_func(names, profile, same_name, NULL);
}

const struct metric *catalogue_find_metric(const GArray *list, const char *name)
{
    for (size_t i = 0; i < list->len; i++)
        if (same_name(g_array_index(list, struct metric, i).name, name))
            return &g_array_index(list, struct metric, i);
    return NULL;
}

static void add_stored_metrics(GArray *list, const struct profile *profile)
{
    for (size_t i = 0; i < profile->metrics->len; i++) {
        const struct profile_metric *stored =
            &g_array_index(profile->metrics, struct profile_metric, i);
        struct metric metric = {stored->name, stored->unit, stored->merge, ""};
        if (!catalogue_find_metric(list, metric.name))
            g_array_append_val(list, metric);
    }
}

GArray *catalogue_metrics(const GPtrArray *recordings, const char *profile)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct metric));
    const struct profile_type *type = profile_type_find(profile);
    for (size_t i = 0; type && type->metrics[i]; i++)
        g_array_append_vals(list, metric_find(type->metrics[i]), 1);
    for (size_t i = 0; i < recordings->len; i++) {
        const GArray *stored = ((const struct recording *)recordings->pdata[i])->profiles;
        for (size_t j = 0; j < stored->len; j++)
            if (same_name(g_array_index(stored, struct profile, j).name, profile))
                add_stored_metrics(list, &g_array_index(stored, struct profile, j));
    }
    return list;
}

const char *catalogue_choose_profile(const struct query *query, GError **error)
{
    g_autoptr(GPtrArray) names = list_profiles(query->shown.recordings);
    guint found;
    if (!names->len) {
        fail(error, ERROR_FAILED, "the recording holds no profile");
        return NULL;
    }
    if (query->profile) {
        if (g_ptr_array_find_with_equal_func(names, query->profile, same_name, &found))
            return names->pdata[found];
        fail_unknown(error, "profile", query->profile, names);
        return NULL;
    }
    for (size_t i = 0; query->metric && i < names->len; i++) {
        g_autoptr(GArray) list = catalogue_metrics(query->shown.recordings, names->pdata[i]);
        if (catalogue_find_metric(list, query->metric))
            return names->pdata[i];
    }
    return names->pdata[0];
}

gboolean catalogue_choose_metric(const struct query *query, const char *profile,
                                 struct metric *chosen, GError **error)
{
    g_autoptr(GArray) list = catalogue_metrics(query->shown.recordings, profile);
    if (!list->len)
        return fail(error, ERROR_FAILED, "the %s profile has no metric", profile);
    const char *name = query->metric;
    if (!name)
        name = query->shown.at_time ? "live" : g_array_index(list, struct metric, 0).name;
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
