/* The preloaded libraries, which proclens carries inside itself. */
#pragma once

#include <glib.h>

/* A file name that tells this build from others. */
char *library_name(const char *prefix, const char *bytes, size_t size);
