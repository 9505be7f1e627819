/* What heap/reception.h is for this machine: here the agent lets the images in. */
#pragma once

#include "heap/remote_images.h"

struct remote_reception;

/* Sends the library. Adds a note if `command` cannot be tracked. `images` stays the caller's. */
struct remote_reception *remote_reception_new(struct machine *machine, struct remote_images *images,
                                              int64_t sample_bytes, const char *command,
                                              struct recording *recording, GError **error);
void remote_reception_free(struct remote_reception *reception);

gboolean remote_reception_start(struct remote_reception *reception, GError **error);

/* Returns when every image has been pushed, and `images` is closed. It may be called again. */
void remote_reception_stop(struct remote_reception *reception);
