/* heap/ is the recorder's half of the heap profiler; target/heap is the half in the program. */
#pragma once

#include "profile/collector.h"

extern const struct collector_type heap_collector;
