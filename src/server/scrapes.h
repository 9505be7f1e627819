/* The answers for Prometheus and for pprof stores, which docs/fleet.md describes. */
#pragma once

/* What scrapes share, so that many of them cost no more than one. Any thread may use it. */
struct scrapes;

struct scrapes *scrapes_new(void);
void scrapes_free(struct scrapes *scrapes);
