/*
 * The recordings that the server offers: those in the folder of recordings, and the files of its
 * command line. An id is safe in a URL's path, and is all that a request can name.
 */
#pragma once

#include "view/answers/answers.h"

struct shelf;

/* It opens the files at once, so that a bad one is reported at the start. */
struct shelf *shelf_new(char *const *files, GError **error);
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
