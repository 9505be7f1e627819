/* The files behind the modules of images that some proclens records on another machine. */
#pragma once

#include "heap/binaries.h"

/* From what tells a file apart to its struct binary. */
GHashTable *remote_modules_new(void);

/* `binaries` gets the hints about runtimes. */
struct binary *remote_modules_find(GHashTable *known, struct binaries *binaries,
                                   const struct heap_image *image,
                                   const struct heap_module *module);
