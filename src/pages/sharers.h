/* Which processes map each shared page. */
#pragma once

#include "pages/census.h"

struct sharers;

/* Sets `sharers` in the census's frame table. */
struct sharers *sharers_new(const struct census *census);
void sharers_free(struct sharers *sharers);
DEFINE_OWNED(sharers)

/* Such as "3 processes: nginx (pids 7, 8), bash (pid 5)". It lasts as long as `sharers`. */
const char *sharers_name(struct sharers *sharers, const struct frame_use *use);

struct sharer {
    struct image image; /* its pid is 0 for all the mappers that are out of sight */
    int64_t bytes;      /* of the pages in RAM that both map, each counted once */
};

/* An array that owns a struct sharer for each other process that maps some of this one's pages. */
GArray *sharers_of_process(struct machine *machine, int pid, GError **error);
