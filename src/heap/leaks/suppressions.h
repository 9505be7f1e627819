/* LeakSanitizer's suppression files: lines of `leak:PATTERN`. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"
#include "profile/frames.h"

struct suppressions;

/* An error names the file and the line. */
struct suppressions *suppressions_read(const GPtrArray *paths, GError **error);
/* Those of `others`, which may be NULL, and the good lines of `text`, which it cuts up. */
struct suppressions *suppressions_extend(const struct suppressions *others, char *text);
void suppressions_free(struct suppressions *suppressions);
DEFINE_OWNED(suppressions)

/* Looks at the function, file and module of a frame, and of those that it is inlined into. */
bool suppressions_match(const struct suppressions *suppressions, const struct frames *frames,
                        uint32_t frame);
