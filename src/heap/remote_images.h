/* Turns an agent's events (wire/heap_events.h) into images, whose states are copies. */
#pragma once

#include "heap/binaries.h"
#include "machine/remote/link.h"

struct remote_images;

/* Each image that ends is pushed to `ended`, whose reader then owns it, but not past our free. */
struct remote_images *remote_images_new(struct machine *machine, struct binaries *binaries,
                                        GAsyncQueue *ended);
void remote_images_free(struct remote_images *images);

/* A piece_handler. It never waits for the reader of `ended`. */
bool remote_images_take(void *context, const struct piece *piece);

/* After the last piece. Images that have not ended are pushed as far as they are known. */
void remote_images_close(struct remote_images *images);

/* As reception_running, for any thread. */
GPtrArray *remote_images_running(struct remote_images *images);

/* Once it is closed. */
void remote_images_add_notes(const struct remote_images *images, struct recording *recording);
