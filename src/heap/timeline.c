#include "heap/timeline.h"

#include "base/clock.h"
#include "probe/heap_reader.h"

#define FIRST_INTERVAL (10 * MILLISECOND)
#define MOST_MOMENTS 128
/* Reading millions of sites takes a while. It gets at most this part of a core. */
#define REST_FACTOR 20

struct change {
    uint32_t site;
    int64_t bytes;
} __attribute__((packed));

struct moment {
    int64_t time, total;
    GArray *changes; /* since the moment before, by rising site */
};

struct sampler {
    int64_t interval, next_time;
    GArray *live; /* of int64_t, by site, at the last moment */
    size_t count;
    struct moment moments[MOST_MOMENTS];
};

struct sampler *sampler_new(int64_t start)
{
    struct sampler *sampler = g_new0(struct sampler, 1);
    sampler->interval = FIRST_INTERVAL;
    sampler->next_time = start + FIRST_INTERVAL;
    sampler->live = g_array_new(FALSE, TRUE, sizeof(int64_t));
    return sampler;
}

void sampler_free(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->count; i++)
        g_array_unref(sampler->moments[i].changes);
    g_array_unref(sampler->live);
    g_free(sampler);
}

int64_t sampler_next_time(const struct sampler *sampler)
{
    return sampler->next_time;
}

/* The program may have written any numbers. */
static int64_t wrapping_sum(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* Takes over both. */
static GArray *merge_changes(GArray *earlier, GArray *later)
{
    GArray *merged = g_array_new(FALSE, FALSE, sizeof(struct change));
    for (size_t i = 0, k = 0; i < earlier->len || k < later->len;) {
        const struct change none = {UINT32_MAX, 0};
        struct change a = i < earlier->len ? g_array_index(earlier, struct change, i) : none;
        struct change b = k < later->len ? g_array_index(later, struct change, k) : none;
        struct change sum = a.site < b.site ? a : b;
        if (a.site == b.site)
            sum.bytes = wrapping_sum(a.bytes, b.bytes);
        i += a.site == sum.site;
        k += b.site == sum.site;
        if (sum.bytes)
            g_array_append_val(merged, sum);
    }
    g_array_unref(earlier);
    g_array_unref(later);
    return merged;
}

static void thin_out(struct sampler *sampler)
{
    int64_t span = sampler->moments[sampler->count - 1].time - sampler->moments[0].time;
    sampler->interval = 2 * span / MOST_MOMENTS;
    size_t kept = 0;
    for (size_t i = 0; i < sampler->count; i += 2) {
        struct moment later = sampler->moments[i + 1];
        later.changes = merge_changes(sampler->moments[i].changes, later.changes);
        sampler->moments[kept++] = later;
    }
    sampler->count = kept;
}

void sampler_begin_moment(struct sampler *sampler, int64_t now)
{
    if (sampler->count == MOST_MOMENTS)
        thin_out(sampler);
    int64_t total = sampler->count ? sampler->moments[sampler->count - 1].total : 0;
    sampler->moments[sampler->count++] =
        (struct moment){now, total, g_array_new(FALSE, FALSE, sizeof(struct change))};
}

void sampler_add_sites(struct sampler *sampler, const struct heap_site *sites, uint32_t first,
                       uint32_t count)
{
    struct moment *moment = &sampler->moments[sampler->count - 1];
    g_array_set_size(sampler->live, MAX(first + count, sampler->live->len));
    int64_t *live = &g_array_index(sampler->live, int64_t, first);
    for (uint32_t i = 0; i < count; i++) {
        if (sites[i].live == live[i] || sites[i].leaf != HEAP_LEAF_MALLOC)
            continue;
        struct change change = {first + i, (int64_t)((uint64_t)sites[i].live - live[i])};
        g_array_append_val(moment->changes, change);
        moment->total = wrapping_sum(moment->total, change.bytes);
        live[i] = sites[i].live;
    }
}

void sampler_take(struct sampler *sampler, int state_fd, int64_t now)
{
    int64_t began = clock_now();
    sampler_begin_moment(sampler, now);
    struct heap_scan scan;
    heap_scan_start(&scan, state_fd, HEAP_SITES, 1, heap_read_count(state_fd, HEAP_SITES));
    for (const struct heap_site *sites; (sites = heap_scan_next(&scan));)
        sampler_add_sites(sampler, sites, scan.first, scan.count);
    int64_t rest = REST_FACTOR * (clock_now() - began);
    sampler->next_time = now + MAX(sampler->interval, rest);
}

void sampler_finish(const struct sampler *sampler, const uint32_t *site_nodes, size_t site_count,
                    struct timeline *timeline)
{
    struct column_writer times = {0}, totals = {0}, counts = {0}, nodes = {0}, changes = {0};
    int64_t last_node = 0;
    for (const struct moment *at = sampler->moments; at < sampler->moments + sampler->count; at++) {
        column_writer_add(&times, at->time);
        column_writer_add(&totals, at->total);
        column_writer_add(&counts, at->changes->len);
        for (size_t i = 0; i < at->changes->len; i++) {
            struct change change = g_array_index(at->changes, struct change, i);
            int64_t node = site_nodes[change.site < site_count ? change.site : 0];
            column_writer_add(&nodes, node - last_node);
            column_writer_add(&changes, change.bytes);
            last_node = node;
        }
    }
    timeline->times = column_writer_finish(&times);
    timeline->totals = column_writer_finish(&totals);
    timeline->change_counts = column_writer_finish(&counts);
    timeline->nodes = column_writer_finish(&nodes);
    timeline->changes = column_writer_finish(&changes);
}
