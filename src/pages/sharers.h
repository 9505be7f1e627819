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
