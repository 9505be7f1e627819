/* recording/ keeps a recording in a .lens file. docs/format.md describes the format. */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"

/*
 * Reads a whole recording, and writes nothing. One whose writer never finished gets a note that it
 * is incomplete. Every index and enum is in range, columns that go together are equally long, and
 * only `command`, an image's directory and a snapshot's label can be NULL. What is inside a column
 * is checked by whoever unpacks it.
 */
struct recording *recording_read(const char *path, GError **error);

/*
 * Enough to list a recording: its header, images and snapshots, and perhaps more. It does not read
 * the long columns, and so misses damage in them.
 */
struct recording *recording_read_outline(const char *path, bool *is_finished, GError **error);

struct recording_writer;

/* Such a writer saves nothing. */
static inline gboolean recording_is_discarded(const char *path)
{
    return g_str_equal(path, "/dev/null");
}

/*
 * Finds out now whether `path` can be written. Only a regular file may be there: no device and no
 * symbolic link. Nothing in the folder changes before the first save.
 */
struct recording_writer *recording_writer_open(const char *path, GError **error);

/*
 * Stores what was added to `recording` since the last save, as one transaction. The first save
 * gives the file its name, and keeps a file that was there as `path`.old. After a failure the file
 * still opens, with all earlier saves, and a later save tries the same additions again. If the
 * file was removed or replaced meanwhile, the whole recording is stored anew. The text of an image
 * that changed may wait for the last save.
 */
gboolean recording_writer_save(struct recording_writer *writer, const struct recording *recording,
                               GError **error);

/*
 * Saves, and then empties the trees, profiles and tables in memory, for a recording that is only
 * written. From then on, it is an error if the file is removed or replaced.
 */
gboolean recording_writer_shed(struct recording_writer *writer, struct recording *recording,
                               GError **error);

/* The last save, which also marks the file as finished. */
gboolean recording_writer_finish(struct recording_writer *writer, const struct recording *recording,
                                 GError **error);

void recording_writer_free(struct recording_writer *writer);
DEFINE_OWNED(recording_writer)
