/* Which of a process's pages are in RAM, and which in swap. It needs no privilege beyond the
 * owner's. */
#pragma once

#include "machine/machine.h"
#include "profile/mappings.h"

/* Both hold struct page_run by rising address, and no run crosses the end of a mapping. */
struct residency {
    GArray *resident; /* exactly the pages that the kernel counts in RSS */
    GArray *swapped;
    bool exact; /* false where this kernel hides from this user which pages are the zero page */
};

/* Takes time for the pages that are there, not for the reserved ones, where the kernel can skip. */
gboolean residency_read(int process_fd, const GArray *mappings, struct residency *residency,
                        GError **error);
void residency_clear(struct residency *residency);

/* smaps and the residency of a process, in one round trip. The caller frees `mappings` either way.
 */
gboolean process_read_maps(struct machine *machine, int pid, GArray **mappings,
                           struct residency *residency, GError **error);

/* What to read ahead for it, after the mappings. */
const char *residency_reading(const struct machine *machine);
