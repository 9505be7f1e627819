/* What the reader and the writer agree on about the database: one table of checksummed chunks. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdint.h>

#define CHUNK_TABLE                                                                                \
    "CREATE TABLE chunks(id INTEGER PRIMARY KEY, kind INTEGER, checksum INTEGER, data BLOB)"
#define JOURNAL_SUFFIX "-journal"

enum {
    LENS_APPLICATION_ID = 0x4c454e53, /* "LENS" */
    LENS_VERSION = 1,
};

enum chunk_kind {
    CHUNK_SAVE = 0,
    CHUNK_LAST_SAVE = 1,
    CHUNK_COLUMN = 2, /* a long column of the save that follows */
};

/* Each checksum continues the one before, so a chunk that is lost or out of place shows too. */
uint32_t chunk_checksum(uint32_t previous, enum chunk_kind kind, const void *data, size_t size);

/* Waits a few seconds at most for flock's `operation`: a stopped peer must not hang us. */
void chunk_file_lock(int fd, int operation);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)
