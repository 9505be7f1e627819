/* import/ reads other tools' files as recordings. Here: text that has passed through any shell. */
#pragma once

#include <glib.h>

/*
 * Gives the same lines without a byte order mark, and without carriage returns and blanks at their
 * ends. UTF-16 with a mark, as PowerShell saves it, becomes UTF-8; other bytes stay as they are. In
 * a text with no newline, carriage returns end the lines.
 */
GString *import_plain_text(const char *bytes, size_t size);
