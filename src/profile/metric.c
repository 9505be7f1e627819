#include "profile/metric.h"

const struct metric metrics[] = {
    {"live", UNIT_BYTES, MERGE_SUM, "bytes in use at the snapshot; at exit, those never freed"},
    {"live_count", UNIT_COUNT, MERGE_SUM, "blocks in use at the snapshot"},
    {"peak", UNIT_BYTES, MERGE_SUM, "bytes in use at each process's own highest moment"},
    {"allocated", UNIT_BYTES, MERGE_SUM, "bytes requested in all"},
    {"allocations", UNIT_COUNT, MERGE_SUM, "calls that returned a block"},
    {"temporary", UNIT_COUNT, MERGE_SUM, "blocks freed before their thread's next allocation"},
    {"resident", UNIT_BYTES, MERGE_SUM, "live bytes that are in RAM"},
    {0},
};

#define METRICS(...) ((const char *const[]){__VA_ARGS__, NULL})

const struct profile_type profile_types[] = {
    {"heap",
     METRICS("peak", "live", "live_count", "allocated", "allocations", "temporary", "resident"),
     "malloc and new, by call stack"},
    {"mmap", METRICS("live", "allocated", "allocations", "resident"),
     "mmap outside an allocator, by call stack"},
    {"sizes", METRICS("allocations", "allocated"), "malloc and new, by requested size"},
    {0},
};

const struct metric *metric_find(const char *name)
{
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (g_ascii_strcasecmp(metric->name, name) == 0)
            return metric;
    return NULL;
}

const struct profile_type *profile_type_find(const char *name)
{
    for (const struct profile_type *type = profile_types; type->name; type++)
        if (g_ascii_strcasecmp(type->name, name) == 0)
            return type;
    return NULL;
}
