/*
 * Live bytes by call stack over time. The recorder reads the sites now and then, so the program
 * pays nothing. When there are too many moments every other one is dropped, and the interval
 * doubles.
 */
#pragma once

#include "profile/recording.h"
#include "wire/heap_state.h"

struct sampler;

struct sampler *sampler_new(int64_t start);
void sampler_free(struct sampler *sampler);

int64_t sampler_next_time(const struct sampler *sampler);
void sampler_take(struct sampler *sampler, int state_fd, int64_t now);

/* The same in two parts, for a caller that goes through the sites anyway. */
void sampler_begin_moment(struct sampler *sampler, int64_t now);
void sampler_add_sites(struct sampler *sampler, const struct heap_site *sites, uint32_t first,
                       uint32_t count);

/* Fills in the columns. `site_nodes` gives each site's node in the recording's tree. */
void sampler_finish(const struct sampler *sampler, const uint32_t *site_nodes, size_t site_count,
                    struct timeline *timeline);
