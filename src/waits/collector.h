#pragma once

#include <stdbool.h>

#include "profile/collector.h"

enum wait_mode {
    WAIT_MODE_AUTO, /* the tracer where it works, else the sampler */
    WAIT_MODE_EXACT,
    WAIT_MODE_SAMPLE,
};

struct wait_options {
    enum wait_mode mode;
    bool all_calls; /* as in struct wait_task */
};

/* Its options are a struct wait_options. */
extern const struct collector_type waits_collector;

/* Whether exact figures are possible here. The error has the cause. */
gboolean waits_check_exact(GError **error);
