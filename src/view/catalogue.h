/* The profiles and metrics that some recordings have to offer, and the choice among them. */
#pragma once

#include "view/query.h"

/*
 * The query's profile; by default the first that has its metric and suits its rules, and of waits
 * the largest kind.
 */
const char *catalogue_choose_profile(const struct query *query, GError **error);

gboolean catalogue_choose_metric(const struct query *query, const char *profile,
                                 struct metric *chosen, GError **error);

/* The names of the profiles, in order of preference. */
GPtrArray *catalogue_profiles(const GPtrArray *recordings);

/* An array of struct metric, the default first, with those that could have been measured too. */
GArray *catalogue_metrics(const GPtrArray *recordings, const char *profile);

/* Those of them that some profile stores; all of them if none does. */
GArray *catalogue_measured_metrics(const GPtrArray *recordings, const char *profile);

/* Gives a recording an empty profile of each name that its recorder can fill. */
void catalogue_add_promised(struct recording *recording);

static inline bool recording_is_snapshots(const struct recording *recording)
{
    return g_strcmp0(recording->recorder, "snapshot") == 0;
}

/* Then its first snapshot is the end of the run, and the others are moments before that. */
static inline bool recording_has_marks(const struct recording *recording)
{
    return g_strcmp0(recording->recorder, "heap") == 0 && recording->snapshots->len > 1 &&
           g_array_index(recording->snapshots, struct snapshot, 0).label;
}

static inline bool recording_is_series(const struct recording *recording)
{
    return recording->snapshots->len > 1 && !recording_has_marks(recording);
}

/* The label of a merge's one snapshot. */
#define MERGE_LABEL "several recordings, added together"

/* It has profiles and notes, and no timelines, threads or goroutines. */
static inline bool recording_is_merge(const struct recording *recording)
{
    return recording->snapshots->len == 1 &&
           g_strcmp0(g_array_index(recording->snapshots, struct snapshot, 0).label, MERGE_LABEL) ==
               0;
}

/* A stored metric, without its values. It borrows the name. */
struct metric profile_metric_describe(const struct profile *profile, size_t index);

static inline bool recording_is_go(const struct recording *recording)
{
    return g_strcmp0(recording->recorder, "go") == 0;
}

static inline bool recording_is_waits(const struct recording *recording)
{
    return g_strcmp0(recording->recorder, "waits") == 0;
}

bool catalogue_has_profile(const GPtrArray *recordings, const char *profile);

/* Whether they have a profile that rules about mappings apply to. */
bool catalogue_has_mappings(const GPtrArray *recordings);

/* The rules that the recorded machine has for its mappings, if they are known here; else NULL. */
struct rules *catalogue_load_own_rules(const GPtrArray *recordings);

/* Finds a name in an array of struct metric. NULL if it is not there. */
const struct metric *catalogue_find_metric(const GArray *list, const char *name);
