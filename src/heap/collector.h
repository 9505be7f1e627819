/* heap/ is the recorder's half of the heap profiler; target/heap is the half in the program. */
#pragma once

#include "profile/collector.h"

struct heap_options {
    int64_t sample_bytes; /* the mean distance between recorded allocations; 0 records them all */
    bool finds_leaks;
    const struct suppressions *suppressions; /* or NULL */
};

extern const struct collector_type heap_collector;
