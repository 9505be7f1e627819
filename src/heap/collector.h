/* heap/ is the recorder's half of the heap profiler; target/heap is the half in the program. */
#pragma once

#include "base/progress.h"
#include "profile/recording.h"

struct heap_collector;

/* Gets ready for `command`, and starts no thread yet. */
struct heap_collector *heap_collector_new(struct recording *recording, char **command,
                                          GError **error);
void heap_collector_free(struct heap_collector *collector);
DEFINE_OWNED(heap_collector)

/* What the command is to be started with. */
char **heap_collector_environment(const struct heap_collector *collector);

/*
 * From now until heap_collector_finish the recording belongs to a thread of the collector's, which
 * adds each image as it ends, and now and then calls `save`. `origin` is on the monotonic clock.
 */
gboolean heap_collector_start(struct heap_collector *collector, int64_t origin,
                              void (*save)(void *context), void *context, GError **error);

/* Adds the remaining images, running or not. */
void heap_collector_finish(struct heap_collector *collector, struct progress *progress);
