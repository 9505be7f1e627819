/*
 * The folder of recordings. A stored recording is a regular file NAME.lens there, and its id is
 * NAME with each unusual byte as ~XX. No such id starts with `_`.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

/* The settings are read each time, since a command may have changed them. */
char *shelf_folder(GError **error);
/* The same, and it is made if need be. */
char *shelf_folder_make(GError **error);

/* NULL if a file of that name is no recording. */
char *shelf_id_of(const char *file_name);
/* NULL if no file can have that id. */
char *shelf_path_of(const char *folder, const char *id);

/* Whether it is a regular file, and no link to one. */
bool shelf_is_file(const char *path, struct stat *status);

/* Whether both are one file, with nothing written in between. */
bool shelf_is_unchanged(const struct stat *before, const struct stat *now);
