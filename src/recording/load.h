/* Brings a .lens file into memory, so that SQLite never opens a file that we do not trust. */
#pragma once

#include <glib.h>

/*
 * The database as of its last finished save, with its header checked. An error's message is to
 * follow the file's name, as in "is cut short".
 */
GBytes *load_database(const char *path, GError **error);
