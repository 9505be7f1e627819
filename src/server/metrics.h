/* This machine's memory by program and cgroup, in Prometheus's text format. */
#pragma once

#include <glib.h>

/* It remembers which groups have series of their own. One thread at a time may use it. */
struct metrics;

struct metrics *metrics_new(void);
void metrics_free(struct metrics *state);

void metrics_survey(struct metrics *state, GString *text);
