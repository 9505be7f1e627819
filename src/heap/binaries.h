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

/* A module without a token of ours is looked for now, when its file may be gone. */
struct binary *binaries_find(struct binaries *binaries, const struct heap_image *image,
                             const struct heap_module *module);

/* `hint` is a constant, or NULL. */
void binaries_add_hint(struct binaries *binaries, const char *hint);

/* Adds the hints about runtimes that bypass malloc. */
void binaries_add_notes(struct binaries *binaries, struct recording *recording);
