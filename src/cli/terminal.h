/* The user's terminal, where there is one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/progress.h"

/* In columns: the terminal's, else $COLUMNS, else 0 for a file or a pipe. */
size_t terminal_width(int descriptor);
bool terminal_has_colour(int descriptor);

/* One line on stderr that appears when work takes long. NULL if stderr is no terminal. */
struct progress *terminal_progress(void);

/* Prints "proclens: …" on stderr as one line, whatever bytes the message has. */
void terminal_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
