/*
 * Where a recording goes, in a folder that others may write too. A new file is made under a private
 * name and then renamed, so nothing is written through a link. An error's message is to follow
 * "cannot write FILE: ". `folder_fd` and a path go together as for openat().
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Checks all that can be known beforehand. Returns an absolute path with no link in it. */
char *place_check(const char *path, GError **error);

/* Makes an empty file of mode 0600 beside `path`. Returns its descriptor, or -1. */
int place_make_private(int folder_fd, const char *path, char **private_path, GError **error);

/* Gives the private file its name. What had that name, and its journal, become `path`.old. */
gboolean place_publish(int folder_fd, const char *private_path, const char *path, GError **error);

/* Whether `path` still names the file that `fd` has open. */
bool place_holds(const char *path, int fd);

/* Makes an empty journal in place of any other. Returns its descriptor, or -1. */
int place_make_journal(int folder_fd, const char *path, GError **error);
void place_remove_journal(int folder_fd, const char *path);
