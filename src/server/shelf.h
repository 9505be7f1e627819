/*
 * The recordings that the server offers: those in the folder of recordings, and the files of its
 * command line. An id is safe in a URL's path, and is all that a request can name.
 */
#pragma once

#include "server/route.h"
#include "view/answers/answers.h"

struct shelf;

/* It takes the recordings, which were read from `files`, out of their array. */
struct shelf *shelf_new(char *const *files, GPtrArray *recordings);
void shelf_free(struct shelf *shelf);

/* A new file without a name, on the disk that holds the recordings; or -1. */
int shelf_open_scratch(struct shelf *shelf, GError **error);

/* Where a job is to save a new recording of this program, whose name is untrusted. Free both. */
char *shelf_new_path(struct shelf *shelf, const char *recorder, const char *program, int pid,
                     char **id, GError **error);

/* Keeps a recording in memory alone, for a while, and returns its id. It is in no list. */
char *shelf_add_passing(struct shelf *shelf, struct recording *recording);

/* A reference. It fails with ERROR_ABSENT, or with ERROR_GONE for one that was there. */
struct subject *shelf_open(struct shelf *shelf, const char *id, GError **error);

/* What follows the page's URL, so that it opens on the files of the command line. */
const char *shelf_first_place(const struct shelf *shelf);

/* The id of the first file of the command line that has this profile; or NULL. */
const char *shelf_find_given(const struct shelf *shelf, const char *profile);

/* Appends the list as JSON: the files of the command line, and then the stored ones. */
gboolean shelf_list(struct shelf *shelf, GString *text, GError **error);

/* Stores what `fd` holds, which may be anything that `report` reads. Returns the id. */
char *shelf_add_upload(struct shelf *shelf, int fd, const char *name, GError **error);

/* Fills the reply with the recording's file. */
gboolean shelf_download(struct shelf *shelf, const char *id, struct reply *reply, GError **error);

gboolean shelf_delete(struct shelf *shelf, const char *id, GError **error);
