/* The preloaded libraries, which proclens carries inside itself. */
#pragma once

#include <glib.h>

/* A file name that tells this build from others. */
char *library_name(const char *prefix, const char *bytes, size_t size);

/*
 * Puts one where the loader can find it, unless it is there, and returns its path. The file stays,
 * because a daemon may still start programs with it in LD_PRELOAD after proclens has ended. Only
 * this user can write its folder, and all can read it, for children that change user.
 */
char *library_install(const char *prefix, const char *bytes, size_t size, GError **error);
