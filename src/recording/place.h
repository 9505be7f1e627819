/*
 * Where a recording goes, in a folder that others may write too. A new file is made under a private
 * name and then renamed, so nothing is written through a link. An error's message is to follow
 * "cannot write FILE: ".
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Checks all that can be known beforehand. Returns an absolute path with no link in it. */
char *place_check(const char *path, GError **error);

/* Makes an empty file of mode 0600 beside `path`. Returns its descriptor, or -1. */
int place_make_private(const char *path, char **private_path, GError **error);

/* Gives the private file its name. What had that name, and its journal, become `path`.old. */
gboolean place_publish(const char *private_path, const char *path, GError **error);

/* Whether `path` still names the file that `fd` has open. */
bool place_holds(const char *path, int fd);

/* SQLite would trust a journal that someone else had put there, so ours takes the name first. */
gboolean place_claim_journal(const char *path, GError **error);
void place_remove_journal(const char *path);
