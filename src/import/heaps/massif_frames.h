/* The frames that valgrind has named already. */
#pragma once

#include "base/fields.h"
#include "import/options.h"
#include "profile/recording.h"

struct massif_frames;

struct massif_frames *massif_frames_new(struct recording *recording,
                                        const struct import_options *options);
void massif_frames_free(struct massif_frames *frames);
DEFINE_OWNED(massif_frames)

/* For what follows a node's size, such as "0x109279: work (app.c:17)". */
uint32_t massif_frames_find(struct massif_frames *frames, struct span text);
