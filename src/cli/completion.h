/*
 * `proclens --complete WORD...`, which the shells' scripts in packaging/ call at each Tab. The
 * words are those after the program's name, and the last is the unfinished one, which may be empty.
 *
 * The first line says what the shell should add: `nothing`, `files`, `folders`, or `command N` if
 * another program's command line starts at word N, counted from 1. Each further line is a word that
 * can replace the last, a tab, and its meaning.
 */
#pragma once

#include <glib.h>

gboolean completion_print(char **words, GError **error);
