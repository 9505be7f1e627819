#include "view/selection.h"

#include "base/error.h"
#include "base/text.h"
#include "view/catalogue.h"

static const char *source_of(const struct recording *recording)
{
    return recording->source ? recording->source : "the recording";
}

int64_t image_end(const struct recording *recording, uint32_t image)
{
    int64_t ended =
        image == NO_IMAGE ? 0 : g_array_index(recording->images, struct image, image).ended;
    return ended > 0 ? ended : recording->duration;
}

static bool image_matches(const struct image *image, const char *process)
{
    guint64 pid;
    if (g_ascii_string_to_unsigned(process, 10, 0, INT32_MAX, &pid, NULL))
        return image->pid == (int32_t)pid;
    return g_strcmp0(image->name, process) == 0 ||
           (image->executable && g_str_equal(text_base_name(image->executable), process));
}

bool selection_has_image(const struct selection *selection, const struct recording *recording,
                         uint32_t image)
{
    const char *process = selection->query->process;
    return !process ||
           (image != NO_IMAGE &&
            image_matches(&g_array_index(recording->images, struct image, image), process));
}

static gboolean check_process(const struct selection *selection, const GPtrArray *recordings,
                              GError **error)
{
    if (!selection->query->process)
        return TRUE;
    for (size_t i = 0; i < recordings->len; i++) {
        const struct recording *recording = recordings->pdata[i];
        for (uint32_t image = 0; image < recording->images->len; image++)
            if (selection_has_image(selection, recording, image))
                return TRUE;
    }
    return fail(error, ERROR_USAGE, "no process in %s has the pid or name '%s'",
                recordings->len == 1 ? source_of(recordings->pdata[0]) : "these recordings",
                selection->query->process);
}

static uint32_t last_snapshot_with(const struct recording *recording, const char *name)
{
    uint32_t last = 0;
    for (size_t i = 0; i < recording->profiles->len; i++) {
        const struct profile *profile = &g_array_index(recording->profiles, struct profile, i);
        if (g_ascii_strcasecmp(profile->name, name) == 0)
            last = MAX(last, profile->snapshot);
    }
    return last;
}

static gboolean add_profiles(struct selection *selection, struct part part, uint32_t number,
                             GError **error)
{
    const struct recording *recording = part.recording;
    if (number > recording->snapshots->len)
        return fail(error, ERROR_USAGE, "%s has no snapshot %u: it has %u", source_of(recording),
                    number, recording->snapshots->len);
    uint32_t snapshot = number ? number - 1 : last_snapshot_with(recording, selection->profile);
    for (size_t i = 0; i < recording->profiles->len; i++) {
        part.profile = &g_array_index(recording->profiles, struct profile, i);
        part.image = part.profile->image;
        part.tree = part.profile->tree;
        if (part.profile->snapshot == snapshot &&
            g_ascii_strcasecmp(part.profile->name, selection->profile) == 0 &&
            selection_has_image(selection, recording, part.image))
            g_array_append_val(selection->parts, part);
    }
    return TRUE;
}

static gboolean add_timelines(struct selection *selection, struct part part, GError **error)
{
    const struct recording *recording = part.recording;
    const char *metric = g_array_index(selection->metrics, struct metric, 0).name;
    if (part.time > recording->duration)
        return fail(error, ERROR_USAGE, "%s ends at %s", source_of(recording),
                    unit_format(UNIT_NANOSECONDS, recording->duration).text);
    bool found = false;
    for (size_t i = 0; i < recording->timelines->len; i++) {
        part.timeline = &g_array_index(recording->timelines, struct timeline, i);
        part.image = part.timeline->image;
        part.tree = part.timeline->tree;
        if (!g_str_equal(part.timeline->profile, selection->profile) ||
            !g_str_equal(part.timeline->metric, metric))
            continue;
        found = true;
        if (part.time <= image_end(recording, part.image) &&
            selection_has_image(selection, recording, part.image))
            g_array_append_val(selection->parts, part);
    }
    return found || fail(error, ERROR_USAGE, "%s does not follow the %s profile's '%s' over time",
                         source_of(recording), selection->profile, metric);
}

static gboolean add_side(struct selection *selection, const struct query_side *side,
                         bool subtracted, GError **error)
{
    if (!check_process(selection, side->recordings, error))
        return FALSE;
    if (!catalogue_has_profile(side->recordings, selection->profile))
        return fail(error, ERROR_USAGE, "the base has no %s profile", selection->profile);
    for (size_t i = 0; i < side->recordings->len; i++) {
        struct part part = {side->recordings->pdata[i], .time = side->time,
                            .subtracted = subtracted};
        if (side->at_time ? !add_timelines(selection, part, error)
                          : !add_profiles(selection, part, side->snapshot, error))
            return FALSE;
    }
    return TRUE;
}

void selection_add_metric(struct selection *selection, struct metric metric)
{
    if (!catalogue_find_metric(selection->metrics, metric.name))
        g_array_append_val(selection->metrics, metric);
}

static bool is_measured(const struct selection *selection, const char *metric)
{
    for (size_t i = 0; i < selection->parts->len; i++) {
        const struct profile *profile = g_array_index(selection->parts, struct part, i).profile;
        if (!profile || !profile_find_metric(profile, metric))
            return false;
    }
    return selection->parts->len > 0;
}

static void add_measured_metrics(struct selection *selection)
{
    g_autoptr(GArray) list =
        catalogue_metrics(selection->query->shown.recordings, selection->profile);
    for (size_t i = 0; i < list->len; i++)
        if (is_measured(selection, g_array_index(list, struct metric, i).name))
            selection_add_metric(selection, g_array_index(list, struct metric, i));
}

struct selection *selection_new(const struct query *query, GError **error)
{
    struct metric metric;
    const char *profile = catalogue_choose_profile(query, error);
    if (!profile || !catalogue_choose_metric(query, profile, &metric, error))
        return NULL;
    OWNED(selection) selection = g_new(struct selection, 1);
    *selection = (struct selection){query, profile, g_array_new(FALSE, FALSE, sizeof metric),
                                    g_array_new(FALSE, FALSE, sizeof(struct part))};
    selection_add_metric(selection, metric);
    if (!add_side(selection, &query->shown, false, error) ||
        (query->base.recordings && !add_side(selection, &query->base, true, error)))
        return NULL;
    if (query->all_metrics)
        add_measured_metrics(selection);
    return g_steal_pointer(&selection);
}

void selection_free(struct selection *selection)
{
    g_array_unref(selection->metrics);
    g_array_unref(selection->parts);
    g_free(selection);
}
