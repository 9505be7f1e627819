/*
 * Reads the heap of a running process that some other proclens records. One reading goes
 *
 *     heap_tap_hold, heap_tap_let_go, heap_tap_walk, heap_tap_add_profiles
 *
 * and the program waits only between the first two.
 */
#pragma once

#include "base/cleanup.h"
#include "heap/names.h"
#include "heap/remote_look.h"
#include "probe/heap_reader.h"

struct heap_tap {
    struct heap_image *image;
    struct namer *namer;
    struct heap_gate gate;
    uint64_t inode; /* of the state, which an exec replaces */
    /* On another machine, whose state is copied before each reading; else NULL. */
    struct remote_look *look;

    /* The state as it was held. */
    struct heap_summary summary;
    uint32_t site_count;
    struct heap_site *sites;
    GArray *ranges;     /* of struct heap_range, by rising address */
    GArray *samples;    /* of struct heap_sample, likewise */
    GArray *own_ranges; /* of struct page_run, likewise */

    /* After heap_tap_add_profiles: the recording's tree, and each site's node in it. */
    uint32_t tree;
    uint32_t *site_nodes;
};

/* Whether a mapping is the heap library's file, its state or its session. */
bool heap_owns_mapping(const struct mapping *mapping);

/* The first mapping of the process's state; NULL if it is not tracked. */
const struct mapping *heap_tap_find(const GArray *mappings);

/* NULL if the state cannot be reached, or is of another version; `why` is then a constant text. */
struct heap_tap *heap_tap_open(int pid, int process_fd, const struct mapping *state,
                               struct namer *namer, const char **why);
/* On an image that stays the caller's. Its `inode` is 0. */
struct heap_tap *heap_tap_new(struct heap_image *image, struct namer *namer);
void heap_tap_free(struct heap_tap *tap);
DEFINE_OWNED(heap_tap)

/* Without `pause` it only copies. */
void heap_tap_hold(struct heap_tap *tap, bool pause);
void heap_tap_let_go(struct heap_tap *tap);

/* Every block has a valid site. Returns whether blocks and ranges add up to what the sites say. */
bool heap_tap_walk(struct heap_tap *tap, block_visitor *visit, void *context);

/* Ends a reading early. */
void heap_tap_abandon(struct heap_tap *tap);

/* Adds `heap`, `mmap` and `sizes`, and notes. `resident` has a value for each site. */
void heap_tap_add_profiles(struct heap_tap *tap, const int64_t *resident,
                           struct recording *recording, uint32_t image, uint32_t snapshot);

/* Whether each of the allocator's blocks is known, apart from those that a fork inherited. */
bool heap_tap_is_complete(const struct heap_tap *tap);
