/* Where the preloaded libraries are kept. */
#pragma once

#include <stddef.h>

#include "base/complaint.h"

/*
 * Puts one where the loader can find it, unless it is there, and returns its path, to be freed; or
 * NULL. The file stays, because a daemon may still start programs with it in LD_PRELOAD after
 * proclens has ended. Only this user can write its folder, and all can read it, for children that
 * change user.
 */
char *library_place(const char *name, const void *bytes, size_t size, struct complaint *complaint);
