/*
 * The files behind the modules of all images. Each is opened while its process waits, so it is the
 * right one even if it is deleted or replaced a moment later. Any thread may call these.
 */
#pragma once

#include "heap/image.h"
#include "symbols/binary.h"

struct binaries;

struct binaries *binaries_new(void);
void binaries_free(struct binaries *binaries);

/* Gives each new module of the image its token, and lets the process go on. */
void binaries_admit(struct binaries *binaries, struct heap_image *image);

/* The binary of a token; for 0 or a false one, a stand-in that has only the module's name. */
struct binary *binaries_find(struct binaries *binaries, const struct heap_module *module);

/* Adds the hints about runtimes that bypass malloc. */
void binaries_add_notes(struct binaries *binaries, struct recording *recording);
