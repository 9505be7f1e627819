/* One save: the batches of entries that it adds to a recording's lists, to and from bytes. */
#pragma once

#include "recording/schema.h"

enum {
    SAVE_LONG_COLUMN = 16 * 1024, /* from this size on, a column is a chunk of its own */
    SAVE_HISTORY = 32 * 1024,     /* how much of the save before is zstd's prefix */
    /* A save weighs its bytes plus this much an entry, and at most so many times its chunk. That
       bounds what a file can make its reader allocate. */
    SAVE_ENTRY_WEIGHT = 64,
    SAVE_MOST_EXPANSION = 1024,
};

struct save {
    GString *content;
    GPtrArray *long_columns; /* of GBytes, in order of mention */
    size_t entry_count;
};

struct save *save_new(void);
void save_free(struct save *save);
DEFINE_OWNED(save)

void save_add_batch(struct save *save, const struct recording *recording, enum list_id id,
                    size_t first, size_t count);

/* `history` is save_history() of the save before, or empty. */
GBytes *save_compress(const struct save *save, GBytes *history);
GBytes *save_history(const void *content, size_t size);

/*
 * Adds a chunk's batches to `recording`, takes from `long_columns`, and replaces `history`. After a
 * failure the recording is fit only to be freed. Without `long_columns` it takes only the header,
 * the images and the snapshots.
 */
bool save_apply(struct recording *recording, GBytes *chunk, GPtrArray *long_columns,
                GBytes **history);
