#include "view/selection.h"

#include "base/error.h"
#include "base/text.h"
#include "view/catalogue.h"
#include "view/machines.h"

const char *source_of(const struct recording *recording)
{
    return recording->source ? recording->source : "the recording";
}

int64_t image_end(const struct recording *recording, uint32_t image)
{
    int64_t ended =
        image == NO_IMAGE ? 0 : g_array_index(recording->images, struct image, image).ended;
    return ended > 0 ? ended : recording->duration;
}

static bool image_matches(const struct image *image, const struct query *query)
{
    const char *process = query->process;
    int32_t pid;
    if (query_names_pid(query, &pid))
        return image->pid == pid;
    return g_strcmp0(image->name, process) == 0 ||
           (image->executable && g_str_equal(text_base_name(image->executable), process));
}

bool selection_has_image(const struct selection *selection, const struct recording *recording,
                         uint32_t image)
{
    const struct query *query = selection->query;
    if (query->machine && !g_str_equal(machine_of(recording, image), query->machine))
        return false;
    return !query->process ||
           (image != NO_IMAGE &&
            image_matches(&g_array_index(recording->images, struct image, image), query));
}

bool selection_has_any_image(const struct selection *selection, const struct recording *recording)
{
    for (uint32_t image = 0; image < recording->images->len; image++)
        if (selection_has_image(selection, recording, image))
            return true;
    return selection_has_image(selection, recording, NO_IMAGE);
}

static gboolean check_process(const struct selection *selection, const GPtrArray *recordings,
                              GError **error)
{
    if (selection->query->machine && !machines_check_name(selection->query, recordings, error))
        return FALSE;
    if (!selection->query->process)
        return TRUE;
    for (size_t i = 0; i < recordings->len; i++)
        if (selection_has_any_image(selection, recordings->pdata[i]))
            return TRUE;
    return fail(error, ERROR_USAGE, "no process in %s has the pid or name '%s'",
                recordings->len == 1 ? source_of(recordings->pdata[0]) : "these recordings",
                selection->query->process);
}

static bool is_selected(const struct selection *selection, const struct recording *recording,
                        const struct profile *profile)
{
    return g_ascii_strcasecmp(profile->name, selection->profile) == 0 &&
           selection_has_image(selection, recording, profile->image);
}

/* The indexes of the snapshots that have something to select, in order. A process can end early. */
static GArray *list_snapshots(const struct selection *selection, const struct recording *recording)
{
    g_autofree bool *has_any = g_new0(bool, recording->snapshots->len + 1);
    for (size_t i = 0; i < recording->profiles->len; i++) {
        const struct profile *profile = &g_array_index(recording->profiles, struct profile, i);
        has_any[MIN(profile->snapshot, recording->snapshots->len)] |=
            is_selected(selection, recording, profile);
    }
    GArray *snapshots = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t snapshot = 0; snapshot < recording->snapshots->len; snapshot++)
        if (has_any[snapshot])
            g_array_append_val(snapshots, snapshot);
    return snapshots;
}

static void add_snapshot(struct selection *selection, struct part part, uint32_t snapshot)
{
    for (size_t i = 0; i < part.recording->profiles->len; i++) {
        part.profile = &g_array_index(part.recording->profiles, struct profile, i);
        part.image = part.profile->image;
        part.tree = part.profile->tree;
        if (part.profile->snapshot == snapshot &&
            is_selected(selection, part.recording, part.profile))
            g_array_append_val(selection->parts, part);
    }
}

static gboolean add_profiles(struct selection *selection, struct part part, uint32_t number,
                             GError **error)
{
    const struct recording *recording = part.recording;
    if (number > recording->snapshots->len)
        return fail(error, ERROR_USAGE, "%s has no snapshot %u: it has %u", source_of(recording),
                    number, recording->snapshots->len);
    g_autoptr(GArray) snapshots = list_snapshots(selection, recording);
    uint32_t last = snapshots->len ? g_array_index(snapshots, uint32_t, snapshots->len - 1) : 0;
    if (recording_has_marks(recording))
        last = 0;
    size_t before = selection->parts->len;
    add_snapshot(selection, part, number ? number - 1 : last);
    if (selection->parts->len == before && snapshots->len && selection->query->process &&
        !part.subtracted)
        return fail(error, ERROR_USAGE, "snapshot %u of %s lacks process %s, last seen in %u",
                    number, source_of(recording), selection->query->process, last + 1);
    return TRUE;
}

static void add_series(struct selection *selection, const struct recording *recording)
{
    g_autoptr(GArray) snapshots = list_snapshots(selection, recording);
    size_t length = MIN(snapshots->len, selection->query->series_length);
    for (size_t i = 0; length > 1 && i < length; i++) {
        uint32_t index =
            g_array_index(snapshots, uint32_t, i * (snapshots->len - 1) / (length - 1));
        struct view_snapshot snapshot = {
            index + 1, g_array_index(recording->snapshots, struct snapshot, index).time};
        g_array_append_val(selection->series, snapshot);
        add_snapshot(selection, (struct part){recording, .moment = selection->series->len}, index);
    }
}

/* Their times are round, since they end up in commands and addresses. */
static void add_moments(struct selection *selection, int64_t duration)
{
    int64_t length = MIN((int64_t)selection->query->series_length, duration / 1000);
    int64_t step = length > 1 ? duration / (length - 1) : 0;
    int64_t grain = step >= 1000000 ? 1000000 : 1000;
    for (int64_t i = 0; step && i < length; i++)
        g_array_append_vals(selection->series, &(struct view_snapshot){0, i * step / grain * grain},
                            1);
}

static void follow_timelines(struct selection *selection, const struct recording *recording)
{
    for (size_t i = 0; i < recording->timelines->len; i++) {
        const struct timeline *timeline = &g_array_index(recording->timelines, struct timeline, i);
        const struct metric *metric = metric_find(timeline->metric);
        if (!metric || !g_str_equal(timeline->profile, selection->profile) ||
            (selection->followed && selection->followed != metric))
            continue;
        if (!selection->followed)
            add_moments(selection, recording->duration);
        selection->followed = metric;
        struct part part = {recording,         timeline->image,
                            timeline->tree,    .timeline = timeline,
                            .time = INT64_MAX, .moment = 1};
        if (selection->series->len && selection_has_image(selection, recording, part.image))
            g_array_append_val(selection->parts, part);
    }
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
    *selection = (struct selection){query,
                                    profile,
                                    g_array_new(FALSE, FALSE, sizeof metric),
                                    g_array_new(FALSE, FALSE, sizeof(struct part)),
                                    g_array_new(FALSE, FALSE, sizeof(struct view_snapshot)),
                                    NULL};
    selection_add_metric(selection, metric);
    if (!add_side(selection, &query->shown, false, error) ||
        !machines_check_pid(selection, error) ||
        (query->base.recordings && !add_side(selection, &query->base, true, error)))
        return NULL;
    if (query->all_metrics)
        add_measured_metrics(selection);
    if (query->series_length && query->shown.recordings->len == 1 &&
        !recording_has_marks(query->shown.recordings->pdata[0]))
        add_series(selection, query->shown.recordings->pdata[0]);
    if (query->follows_timelines && query->shown.recordings->len == 1 && !selection->series->len)
        follow_timelines(selection, query->shown.recordings->pdata[0]);
    return g_steal_pointer(&selection);
}

void selection_free(struct selection *selection)
{
    g_array_unref(selection->metrics);
    g_array_unref(selection->parts);
    g_array_unref(selection->series);
    g_free(selection);
}
