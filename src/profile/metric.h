/* The profiles and metrics that proclens knows by name. A recording may hold others too. */
#pragma once

#include "base/units.h"

/* A value that could not be measured. A sum with an unknown part is unknown. */
#define METRIC_UNKNOWN INT64_MIN

enum merge_rule {
    MERGE_SUM,   /* rows of one path add up */
    MERGE_UNION, /* rows of one path describe one thing, which counts once */
};

struct metric {
    const char *name;
    enum unit unit;
    enum merge_rule merge;
    const char *meaning;
};

struct profile_type {
    const char *name;
    const char *const *metrics; /* the default first; ends with NULL */
    const char *meaning;
    const struct metric *variant; /* stands in for the metric of the same name; may be NULL */
};

/* Both tables end with a row whose name is NULL. Profile types are in order of preference. */
extern const struct metric metrics[];
extern const struct profile_type profile_types[];

/* NULL for a name that is in no row. Letter case does not matter. */
const struct metric *metric_find(const char *name);
const struct profile_type *profile_type_find(const char *name);
/* What a name means in one type of profile: `count` is a union of paths, but a sum of waits. */
const struct metric *metric_of(const struct profile_type *type, const char *name);

static inline int64_t metric_add(int64_t a, int64_t b)
{
    int64_t sum;
    if (a == METRIC_UNKNOWN || b == METRIC_UNKNOWN || __builtin_add_overflow(a, b, &sum))
        return METRIC_UNKNOWN;
    return sum;
}
