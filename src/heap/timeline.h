/*
 * Live bytes by call stack over time. The recorder reads the sites now and then, so the program
 * pays nothing. When there are too many moments every other one is dropped, and the interval
 * doubles.
 */
#pragma once

#include "profile/recording.h"

struct sampler;

struct sampler *sampler_new(int64_t start);
void sampler_free(struct sampler *sampler);

int64_t sampler_next_time(const struct sampler *sampler);
void sampler_take(struct sampler *sampler, int state_fd, int64_t now);

/* Fills in the columns. `site_nodes` gives each site's node in the recording's tree. */
void sampler_finish(const struct sampler *sampler, const uint32_t *site_nodes, size_t site_count,
                    struct timeline *timeline);
