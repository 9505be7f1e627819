/* All that is read from the machine about some processes. The accounting needs nothing else. */
#pragma once

#include "base/progress.h"
#include "machine/pagemap_extents.h"
#include "pages/file_layout.h"
#include "pages/frame_table.h"
#include "pages/request.h"
#include "profile/recording.h"

enum process_outcome {
    PROCESS_READ,
    PROCESS_GONE,
    PROCESS_REFUSED,
    PROCESS_TWIN, /* it runs in the address space of an earlier one */
};

struct process_pages {
    enum process_outcome outcome;
    GError *error; /* why it is gone or refused */
    int twin_pid;
    struct image image;
    char *user, *cgroup; /* NULL unless the grouping has them */
    GArray *mappings;
    struct placement *placements; /* one for each mapping */
    struct extents extents;       /* of the mappings for which census_needs_pages */
};

struct census {
    const struct pages_request *request;
    uint32_t page_size;
    enum extent_detail detail;
    bool with_counters;
    struct file_layouts *layouts;
    struct frame_table *frames; /* filled with EXTENTS_FRAMES only */
    /* Of struct process_pages: the chosen ones, then for --by sharers all others. */
    GArray *processes;
    size_t chosen_count;
};

/* Without processes. `request` must outlive it. */
struct census *census_new(const struct pages_request *request, uint32_t page_size,
                          enum extent_detail detail);
void census_free(struct census *census);
DEFINE_OWNED(census)

/* Reads the machine. A process that cannot be read has an outcome that says so. */
struct census *census_take(const struct pages_request *request);

/* False where the counters of smaps say all that can be known of a mapping. */
bool census_needs_pages(const struct census *census, const struct process_pages *process,
                        size_t index);

static inline struct process_pages *census_process(const struct census *census, size_t index)
{
    return &g_array_index(census->processes, struct process_pages, index);
}
