/* The start of tracking, in a new program or a forked child. */
#pragma once

#include "target/heap/system.h"

/* Preloaded, and with every allocation recorded. False until the image is tracked. */
extern bool image_is_plain;

bool image_is_tracked(void);

/* The next start is that of a new program, not of a forked child. */
void image_forget_parent(void);

/* For a wrapper that needs the next functions before it enters. */
void image_prepare(void);
/* The same, and joins if this is an exec from a constructor that runs before ours. */
void image_prepare_exec(void);

/*
 * Finds the next functions if that is not done. With `join`, it also gets this image its state, at
 * the first try only. Returns whether the image is tracked. The thread must be PASSING.
 */
bool image_start(bool join);

/* Whether proclens attached to this very process, and not to one that forked it. */
extern bool image_was_attached;
