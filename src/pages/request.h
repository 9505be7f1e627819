/* What to find out. */
#pragma once

#include "base/progress.h"
#include "machine/machine.h"
#include "pages/amounts.h"
#include "pages/grouping.h"

struct pages_request {
    const GArray *pids; /* of int */
    size_t required;    /* it is an error if one of the first so many cannot be read */
    struct grouping grouping;
    unsigned amounts; /* the set that is wanted: fewer can be much cheaper */
    bool by_image;    /* a profile for each process, even if the grouping has no such level */
    struct progress *progress;
    struct machine *machine;
};
