/* The stored recordings that were opened lately. Any thread may use it. */
#pragma once

#include <sys/stat.h>

#include "view/answers/answers.h"

struct shelf_cache;

struct shelf_cache *shelf_cache_new(void);
void shelf_cache_free(struct shelf_cache *cache);

/* A reference. A file is read once for all who ask, and again when its `status` is another. */
struct subject *shelf_cache_open(struct shelf_cache *cache, const char *path,
                                 const struct stat *status, GError **error);
void shelf_cache_forget(struct shelf_cache *cache, const char *path);

/* A subject that takes over one recording. */
struct subject *subject_of_recording(struct recording *recording);
