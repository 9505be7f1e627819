/* One process's share of the metrics. It is not stopped, and its memory is not read. */
#pragma once

#include "view/kinds.h"

enum figure {
    FIGURE_READ, /* these three count processes */
    FIGURE_UNREADABLE,
    FIGURE_TRACKED,
    FIGURE_PSS,
    FIGURE_USS,
    FIGURE_SWAP,
    FIGURE_HEAP_LIVE,
    FIGURE_RSS, /* the first of one for each kind */
    FIGURE_COUNT = FIGURE_RSS + KIND_COUNT,
};

struct tally {
    char *labels; /* as they stand between the braces */
    int64_t figures[FIGURE_COUNT];
};

/* The labels stay NULL for a process that has no memory, or is gone. */
struct tally metrics_measure(int pid);
