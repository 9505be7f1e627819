#include "profile/metric.h"

#include <stdbool.h>

const struct metric metrics[] = {
    {"live", UNIT_BYTES, MERGE_SUM, "bytes in use at the snapshot; at exit, those never freed"},
    {"live_count", UNIT_COUNT, MERGE_SUM, "blocks in use at the snapshot"},
    {"peak", UNIT_BYTES, MERGE_SUM, "bytes in use at each process's own highest moment"},
    {"allocated", UNIT_BYTES, MERGE_SUM, "bytes requested in all"},
    {"allocations", UNIT_COUNT, MERGE_SUM, "calls that returned a block"},
    {"temporary", UNIT_COUNT, MERGE_SUM, "blocks freed before their thread's next allocation"},
    {"leaked", UNIT_BYTES, MERGE_SUM, "live bytes that no pointer reaches"},
    {"leaked_count", UNIT_COUNT, MERGE_SUM, "live blocks that no pointer reaches"},
    {"leaked_direct", UNIT_BYTES, MERGE_SUM, "leaked bytes that no other lost block leads to"},
    {"leaked_direct_count", UNIT_COUNT, MERGE_SUM, "the blocks of leaked_direct"},
    {"leaked_indirect", UNIT_BYTES, MERGE_SUM, "bytes lost through other lost blocks"},
    {"suppressed", UNIT_BYTES, MERGE_SUM, "bytes that would be leaked without --suppressions"},
    {"resident", UNIT_BYTES, MERGE_SUM, "live bytes that are in RAM"},
    {"vm", UNIT_BYTES, MERGE_SUM, "address space"},
    {"rss", UNIT_BYTES, MERGE_SUM, "bytes in RAM"},
    {"pss", UNIT_BYTES, MERGE_SUM, "bytes in RAM, each page split among all that map it"},
    {"uss", UNIT_BYTES, MERGE_SUM, "bytes in RAM that nothing else maps"},
    {"swap", UNIT_BYTES, MERGE_SUM, "bytes in swap"},
    {"swap_pss", UNIT_BYTES, MERGE_SUM, "bytes in swap, each page split among all that map it"},
    {"mapped", UNIT_BYTES, MERGE_SUM, "bytes in RAM or swap"},
    {"sole_mapped", UNIT_BYTES, MERGE_SUM, "bytes in RAM or swap that nothing else maps"},
    {"effective_mapped", UNIT_BYTES, MERGE_SUM, "pss plus swap_pss"},
    {"written", UNIT_BYTES, MERGE_SUM, "private bytes in RAM that are no longer the file's"},
    {"copied", UNIT_BYTES, MERGE_SUM, "a parent's bytes of which its typical worker has a copy"},
    {"exclusive", UNIT_BYTES, MERGE_SUM, "bytes that only the chosen processes map"},
    {"hugetlb", UNIT_BYTES, MERGE_SUM, "bytes in hugetlb pages, which are in no other figure"},
    {"private_dirty", UNIT_BYTES, MERGE_SUM, "changed bytes in RAM that nothing else maps"},
    {"private_clean", UNIT_BYTES, MERGE_SUM, "unchanged bytes in RAM that nothing else maps"},
    {"shared_dirty", UNIT_BYTES, MERGE_SUM, "changed bytes in RAM that others map too"},
    {"shared_clean", UNIT_BYTES, MERGE_SUM, "unchanged bytes in RAM that others map too"},
    {"size", UNIT_BYTES, MERGE_UNION, "bytes in regular files"},
    {"count", UNIT_COUNT, MERGE_UNION, "distinct paths; of waits or samples, how many"},
    {"delay", UNIT_NANOSECONDS, MERGE_SUM, "time spent waiting; in cpu, time spent running"},
    {0},
};

static const struct metric wait_count = {"count", UNIT_COUNT, MERGE_SUM, "waits, or CPU samples"};

#define METRICS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WAITS(name, meaning)                                                                       \
    {                                                                                              \
        name, METRICS("delay", "count"), meaning, &wait_count                                      \
    }

const struct profile_type profile_types[] = {
    {"heap",
     METRICS("peak", "live", "live_count", "allocated", "allocations", "temporary", "resident",
             "leaked", "leaked_count", "leaked_direct", "leaked_direct_count", "leaked_indirect",
             "suppressed"),
     "malloc and new, by call stack", NULL},
    {"mmap", METRICS("live", "live_count", "allocated", "allocations", "resident"),
     "mmap outside an allocator, by call stack", NULL},
    {"pool", METRICS("peak", "live", "live_count", "allocated", "allocations", "temporary"),
     "blocks that the program reports, by pool and then by call stack", NULL},
    {"holders", METRICS("live", "live_count"),
     "reachable blocks, by the root and the sites that lead to them", NULL},
    {"rss", METRICS("rss", "swap", "copied"), "a process's memory, by kind and then by owner",
     NULL},
    {"pages",
     METRICS("pss", "vm", "rss", "uss", "swap", "swap_pss", "mapped", "sole_mapped",
             "effective_mapped", "written", "exclusive", "hugetlb"),
     "memory, counted page by page", NULL},
    {"maps",
     METRICS("rss", "vm", "pss", "swap", "private_dirty", "private_clean", "shared_dirty",
             "shared_clean"),
     "the kernel's figures, by mapping", NULL},
    {"inputs", METRICS("size", "count"), "files from before the run that were read or executed",
     NULL},
    {"outputs", METRICS("size", "count"), "paths that were created, changed or removed for good",
     NULL},
    {"scratch", METRICS("size", "count"), "paths that were created and are gone again", NULL},
    {"probed", METRICS("size", "count"), "paths of which only the metadata was read", NULL},
    {"missing", METRICS("count", "size"), "paths that were looked for and not found", NULL},
    {"listed", METRICS("count", "size"), "directories whose entries were read", NULL},
    {"executed", METRICS("size", "count"), "files that were passed to exec", NULL},
    {"sizes", METRICS("allocations", "allocated"), "malloc and new, by requested size", NULL},
    WAITS("block", "waits for a lock, condition, channel or child, by call stack"),
    WAITS("io", "waits for the network, a pipe, a poll or a disk, by call stack"),
    WAITS("syscall", "time in system calls, by call stack"),
    WAITS("sched", "waits for a CPU, by call stack; in Go, by who woke or yielded"),
    WAITS("sleep", "sleeps, by call stack"),
    WAITS("start", "Go's waits for a first turn on a CPU, by the creator's stack"),
    WAITS("gc", "waits for and by Go's collector, and its runtime's other parking"),
    WAITS("waker", "the waits of block, by the stack that ended them"),
    WAITS("handover", "the same, by the stack that waited and the one that ended them"),
    WAITS("partial", "waits that the start or the end of the recording cuts"),
    WAITS("cpu", "time running, from CPU samples, by call stack"),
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

const struct metric *metric_of(const struct profile_type *type, const char *name)
{
    bool is_variant = type->variant && g_ascii_strcasecmp(type->variant->name, name) == 0;
    return is_variant ? type->variant : metric_find(name);
}
