/*
 * The blocks that a sampled heap's samples stand for. Nobody knows their addresses, so they take
 * their bytes from the allocator's memory as a whole, and are in RAM as far as their sample is.
 */
#pragma once

#include "snapshot/reading.h"

/* For each site, its estimate less the samples themselves. NULL if the heap is not sampled. */
struct amounts *estimates_make(const struct reading *reading);

/* Takes the estimates out of `room`. If they do not fit, all are scaled down alike. */
void estimates_fit(struct amounts *estimates, size_t count, struct amounts *room);
