/*
 * Appends saves to the database at one path, each as a transaction. An error's message is to follow
 * "cannot write FILE: ".
 */
#pragma once

#include "recording/chunk.h"
#include "recording/save.h"

struct store;

/* `path` is from place_check(). The first save makes the file. */
struct store *store_new(const char *path);
void store_free(struct store *store);

/* Whether the file that was made has since been removed or replaced. */
bool store_is_lost(const struct store *store);

gboolean store_append(struct store *store, const struct save *save, enum chunk_kind kind,
                      GError **error);
