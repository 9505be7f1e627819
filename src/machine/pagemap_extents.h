/* The state of each page of a process, as runs of pages that are alike. */
#pragma once

#include "machine/pagemap.h"

/*
 * Pages with the same PAGEMAP_ flags. Those that may be shared also have consecutive frames, from
 * the one in `word`. The frame is 0 for a page that is mapped once, and where frames are hidden.
 */
struct extent {
    uint64_t word;
    uint64_t page : 45; /* the address divided by the page size */
    uint64_t count : 19;
};

/* Adds as many as it takes to hold `count` pages. */
void extents_append(GArray *list, uint64_t word, uint64_t page, uint64_t count);

enum extent_detail {
    EXTENTS_PRESENCE, /* PAGEMAP_PRESENT and PAGEMAP_SWAPPED may be all: several times as fast */
    EXTENTS_FLAGS,
    EXTENTS_FRAMES, /* needs frames_visible */
};

/* By rising address. None crosses the end of a mapping. */
struct extents {
    GArray *list; /* of struct extent */
    /* False if the zero page could not be told from shared memory. With EXTENTS_FRAMES some of its
       mappings are left in, and have no mappers by the kernel's count. */
    bool exact;
};

/* `mappings` may be any of the process's, by rising address. The caller frees the list. */
gboolean extents_read(int process_fd, const GArray *mappings, enum extent_detail detail,
                      struct extents *extents, GError **error);
