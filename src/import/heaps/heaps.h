/*
 * import/heaps/ reads the files of other heap profilers. Each gives a recording of one image, whose
 * `heap` profile has only the metrics that the format has. `head` is the start of a text.
 */
#pragma once

#include "import/input.h"
#include "import/options.h"
#include "profile/recording.h"

/* The JSON of Chromium's heap_dump, with or without its blocks. */
bool import_heap_dump_recognise(struct span head);
struct recording *import_heap_dump(struct input *input, const struct import_options *options,
                                   GError **error);

/* The text of gperftools, jemalloc and Go. */
bool import_heap_text_recognise(struct span head);
struct recording *import_heap_text(struct input *input, const struct import_options *options,
                                   GError **error);

/*
 * Maps each of `paths` that is one of several numbered dumps with one prefix to an array of them
 * all, in the order in which they were written. It borrows the paths.
 */
GHashTable *heap_text_find_series(char *const *paths);
/* Adds one recording for each process that wrote some of them. */
gboolean import_heap_text_series(const GPtrArray *paths, const struct import_options *options,
                                 GPtrArray *recordings, GError **error);

bool import_massif_recognise(struct span head);
struct recording *import_massif(struct input *input, const struct import_options *options,
                                GError **error);

/* A folder that memory_inspector wrote. */
bool import_archive_recognise(const char *folder);
struct recording *import_archive(const char *folder, const struct import_options *options,
                                 GError **error);
