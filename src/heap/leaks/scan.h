/*
 * heap/leaks finds the live blocks that no pointer reaches. It holds the process still (still.h),
 * reads its memory once into a graph (links.h), and follows that from the roots (holders.h).
 */
#pragma once

#include "heap/leaks/findings.h"
#include "heap/leaks/suppressions.h"
#include "heap/names.h"

/* Replaces `image->leaks`, and lets a thread go on that waits for this at the image's end. */
void leaks_scan(struct heap_image *image, struct namer *namer,
                const struct suppressions *suppressions);

/* For an image that has ended: if no scan saw it as it was then, `image->leaks` says so. */
void leaks_conclude(struct heap_image *image);
