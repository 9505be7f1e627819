/* The second pass over an old trace, which takes the processors' events in an order that fits. */
#pragma once

#include "import/go/old_replay.h"

/* Returns whether some event had to be taken though what leads to it was missing. */
bool old_merge(struct old_replay *replay, int fd, const struct old_index *index);
