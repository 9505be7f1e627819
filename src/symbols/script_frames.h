/* Turns the names of perf_map.h into frames: one for each function, however it was compiled. */
#pragma once

#include "profile/frames.h"

struct script_frames {
    struct frames *frames;
    GHashTable *functions, *modules;
};

struct script_frames script_frames_make(struct frames *frames);
void script_frames_clear(struct script_frames *scripts);

/* A perf_map_namer, whose context is a struct script_frames. */
uint32_t script_frames_find(void *context, const char *name);
