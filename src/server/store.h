/*
 * The recordings that the server offers: those in the folder of recordings, and the files of its
 * command line. An id is safe in a URL's path, and is all that a request can name.
 */
#pragma once

#include "view/answers/answers.h"

struct store;

/* It opens the files at once, so that a bad one is reported at the start. */
struct store *store_new(char *const *files, GError **error);
void store_free(struct store *store);

/* A new file without a name, on the disk that holds the recordings; or -1. */
int store_open_scratch(struct store *store, GError **error);

/* Where a job is to save a new recording of this program, whose name is untrusted. Free both. */
char *store_new_path(struct store *store, const char *recorder, const char *program, int pid,
                     char **id, GError **error);

/* Keeps a recording in memory alone, for a while, and returns its id. It is in no list. */
char *store_add_passing(struct store *store, struct recording *recording);

/* A reference. It fails with ERROR_ABSENT, or with ERROR_GONE for one that was there. */
struct subject *store_open(struct store *store, const char *id, GError **error);
