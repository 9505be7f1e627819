/* The page tables of a process on any machine. */
#pragma once

#include "machine/machine.h"
#include "probe/pagemap.h"
#include "profile/mappings.h"

/* Whether a walk that has met `bytes` in RAM and swap has met all that smaps counted, if it did. */
static inline bool pagemap_found_all(const struct mapping *mapping, int64_t bytes)
{
    return mapping->rss >= 0 && mapping->swap >= 0 && bytes >= mapping->rss + mapping->swap;
}

enum pagemap_use {
    PAGEMAP_TO_WALK,
    PAGEMAP_TO_SCAN, /* needs `can_scan` */
};

struct pagemap {
    int fd;       /* on this machine */
    GArray *runs; /* from another: all its pages, as struct remote_run */
    uint32_t page_size;
    bool can_scan, frames_visible;
};

/* `process_fd` is from process_open_memory. Clear it whether or not this fails. */
gboolean pagemap_open(struct pagemap *pagemap, int process_fd, enum pagemap_use use,
                      GError **error);
void pagemap_clear(struct pagemap *pagemap);

/* False once the process has exited or called exec: all that was read may then be cut short. */
gboolean pagemap_check_alive(const struct pagemap *pagemap, GError **error);

/* Needs `frames_visible`. */
bool pagemap_is_zero(const struct pagemap *pagemap, uint64_t word);

/* Appends what pagemap_scan_runs finds to `resident` and `swapped`. */
gboolean pagemap_scan(const struct pagemap *pagemap, struct page_run range, GArray *resident,
                      GArray *swapped, GError **error);

/* As pagemap_read_words. */
gboolean pagemap_walk(const struct pagemap *pagemap, struct page_run range, pagemap_visitor *visit,
                      void *context, GError **error);

/* Adds a run after the last, and joins the two if they touch and the last starts from `floor`. */
void page_runs_append(GArray *runs, struct page_run run, uint64_t floor);
