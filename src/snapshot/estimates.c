#include "snapshot/estimates.h"

static uint64_t bytes_within(const GArray *runs, uint64_t start, uint64_t end)
{
    uint64_t bytes = 0;
    for (size_t i = page_runs_after(runs, start); i < runs->len; i++) {
        struct page_run run = g_array_index(runs, struct page_run, i);
        if (run.start >= end)
            break;
        bytes += MIN(run.end, end) - MAX(run.start, start);
    }
    return bytes;
}

static int64_t share_of(int64_t amount, uint64_t part, uint64_t whole)
{
    return whole ? (int64_t)((__int128)amount * part / whole) : 0;
}

struct amounts *estimates_make(const struct reading *reading)
{
    const struct heap_tap *tap = reading->tap;
    if (!tap || !tap->summary.sample_bytes)
        return NULL;
    struct amounts *estimates = g_new0(struct amounts, tap->site_count);
    for (size_t i = 0; i < tap->samples->len; i++) {
        const struct heap_sample *sample = &g_array_index(tap->samples, struct heap_sample, i);
        for (size_t place = 0; place < PAGE_PLACES; place++) {
            uint64_t there = bytes_within(reading->pins[place].runs, sample->address,
                                          sample->address + sample->size);
            estimates[sample->site].in[place] +=
                share_of(sample->bytes - (int64_t)sample->size, there, sample->size);
        }
    }
    return estimates;
}

void estimates_fit(struct amounts *estimates, size_t count, struct amounts *room)
{
    for (size_t place = 0; place < PAGE_PLACES; place++) {
        int64_t wanted = 0;
        for (size_t i = 0; i < count; i++)
            wanted += estimates[i].in[place];
        int64_t granted = MIN(wanted, room->in[place]);
        for (size_t i = 0; i < count; i++) {
            estimates[i].in[place] = share_of(estimates[i].in[place], granted, wanted);
            room->in[place] -= estimates[i].in[place];
        }
    }
}
