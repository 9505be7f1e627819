/* What to show, of which recordings. */
#pragma once

#include "base/parameters.h"
#include "base/progress.h"
#include "view/files/options.h"
#include "view/filter.h"
#include "view/view.h"

/* Recordings that add up, at one moment. */
struct query_side {
    const GPtrArray *recordings; /* of struct recording */
    uint32_t snapshot;           /* from 1; 0 for the last that has the profile */
    bool at_time;                /* in place of a snapshot, `time` on the metric's timeline */
    int64_t time;
};

/* It owns nothing but its filter. Whatever is 0 or NULL has its default. */
struct query {
    struct query_side shown, base; /* a base without recordings subtracts nothing */
    const char *profile, *metric;
    const char *process; /* a pid or a name */
    const char *machine;
    bool by_machine; /* each machine is a child of the root */
    struct filter filter;
    enum view_detail detail;
    bool all_metrics;          /* after the chosen one, every other that was measured */
    bool lean_metrics;         /* of those others, only the root has a total */
    const struct rules *rules; /* which sort the paths into buckets */
    /* Of one recording with several snapshots, also the values at up to so many, evenly spread. */
    size_t series_length;
    /* Without such snapshots, the series is of moments on the timelines. Only for classifiers. */
    bool follows_timelines;
    bool with_blocks; /* heap_dump lists each block */
    bool has_budget;  /* a file profile's default metric is then `count` */
    struct path_options paths;
    const struct parameters *options; /* what view_options_read read it from */
    struct progress *progress;
};

static inline void query_clear(struct query *query)
{
    filter_clear(&query->filter);
}

/* Whether `process` is a number, which then goes to `pid`. */
bool query_names_pid(const struct query *query, int32_t *pid);

/* A name that the recordings do not have is an ERROR_USAGE. */
struct view *query_run(const struct query *query, GError **error);

/* Checks the profile and metric against what `recorder` is going to record, and finds the unit. */
gboolean query_check(const struct query *query, const char *recorder, enum unit *unit,
                     GError **error);
