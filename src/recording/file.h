/* recording/ keeps a recording in a .lens file. docs/format.md describes the format. */
#pragma once

#include "profile/recording.h"

/* Reads a whole recording. One whose writer never finished gets a note that it is incomplete. */
struct recording *recording_read(const char *path, GError **error);

struct recording_writer;

/*
 * Finds out now whether `path` can be written, by making a private file beside it. Nothing that is
 * at `path` changes before the first save.
 */
struct recording_writer *recording_writer_open(const char *path, GError **error);

/*
 * Stores what was added to `recording` since the last save, as one transaction. The first save
 * gives the file its name, and keeps a file that was there as `path`.old. After a failure the file
 * still opens, with all earlier saves, and a later save tries the same additions again.
 */
gboolean recording_writer_save(struct recording_writer *writer, const struct recording *recording,
                               GError **error);

/* The last save, which also marks the file as finished. */
gboolean recording_writer_finish(struct recording_writer *writer, const struct recording *recording,
                                 GError **error);

/* Removes the private file if nothing was ever saved. */
void recording_writer_free(struct recording_writer *writer);
DEFINE_OWNED(recording_writer)
