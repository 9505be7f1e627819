/* The two ways to read /proc/PID/pagemap: a word for each page, or runs of pages of one kind. */
#pragma once

#include <stdbool.h>

#include "profile/mappings.h"

#define PAGEMAP_FRAME ((UINT64_C(1) << 55) - 1) /* or swap slot; 0 without CAP_SYS_ADMIN */
#define PAGEMAP_SOLE (UINT64_C(1) << 56)        /* mapped once on the whole machine */
#define PAGEMAP_GUARD (UINT64_C(1) << 58)       /* comes with PAGEMAP_SWAPPED, and is no page */
#define PAGEMAP_FILE (UINT64_C(1) << 61)        /* of a file or of shared memory */
#define PAGEMAP_SWAPPED (UINT64_C(1) << 62)
#define PAGEMAP_PRESENT (UINT64_C(1) << 63)

#define PAGEMAP_KERNEL_HALF (UINT64_C(1) << 63) /* holds [vsyscall], which pagemap refuses */

static inline bool pagemap_is_swapped(uint64_t word)
{
    return (word & (PAGEMAP_SWAPPED | PAGEMAP_GUARD)) == PAGEMAP_SWAPPED;
}

/*
 * Of a present page. The zero page looks like anonymous memory that is shared since a fork, and the
 * huge zero page like a file's page in a mapping that has no file.
 */
static inline bool pagemap_may_be_zero(uint64_t word, const struct mapping *mapping)
{
    return !(word & PAGEMAP_SOLE) && (!(word & PAGEMAP_FILE) || !mapping->inode);
}

/* Whether a walk that has met `bytes` in RAM and swap has met all that smaps counted, if it did. */
static inline bool pagemap_found_all(const struct mapping *mapping, int64_t bytes)
{
    return mapping->rss >= 0 && mapping->swap >= 0 && bytes >= mapping->rss + mapping->swap;
}

/* `process_fd` is from process_open_memory. -1 on failure. */
int pagemap_open(int process_fd, GError **error);

/* False once the process has exited or called exec: all that was read may then be cut short. */
gboolean pagemap_check_alive(int fd, GError **error);

/* Whether this kernel has PAGEMAP_SCAN. */
bool pagemap_can_scan(void);

/*
 * Appends runs, which may cross mappings, to `resident` and `swapped` (which may be NULL). The zero
 * page and guard pages are left out. Needs pagemap_can_scan().
 */
gboolean pagemap_scan(int fd, struct page_run range, GArray *resident, GArray *swapped,
                      GError **error);

/* Gets the words of `count` pages from `address`, and returns whether to go on. */
typedef bool pagemap_visitor(void *context, uint64_t address, const uint64_t *words, size_t count);

/* Visits a range in batches, by rising address. Stretches without pages may be left out. */
gboolean pagemap_walk(int fd, struct page_run range, pagemap_visitor *visit, void *context,
                      GError **error);

/* Adds a run after the last, and joins the two if they touch and the last starts from `floor`. */
void page_runs_append(GArray *runs, struct page_run run, uint64_t floor);
