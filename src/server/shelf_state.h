/* What the shelf's files share. */
#pragma once

#include "server/shelf.h"
#include "server/shelf_cache.h"

#define MOST_PASSING 16

/* A recording of the command line. */
struct given {
    char *id, *name;
    struct subject *subject;
    int fd; /* of its file, if it has just one; else -1 */
    struct stat status;
};

struct shelf {
    GArray *given;     /* it never changes, nor does the next */
    GArray *originals; /* of struct stat: every file that the command line named */
    struct shelf_cache *cache;

    GMutex lock;
    GHashTable *seen;     /* the ids of the stored recordings that were ever found */
    GHashTable *promised; /* the ids that were handed out for new ones */
    struct subject *passing[MOST_PASSING];
    uint64_t passing_count;

    GMutex listing_lock;
    GHashTable *rows; /* of the last list, by id */

    GMutex importing; /* an import can take much memory, so they take turns */
};

const struct given *shelf_given(const struct shelf *shelf, const char *id);
bool shelf_is_original(const struct shelf *shelf, const struct stat *status);
void shelf_note_seen(struct shelf *shelf, const char *id);

/* The path of a stored recording. It fails as shelf_open does. */
char *shelf_locate(struct shelf *shelf, const char *id, struct stat *status, GError **error);
