/* Untrusted bytes, made safe for where they go. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Control characters, those that reorder text, and bytes that are not UTF-8 become `\xNN`. */
void text_append_terminal(GString *out, const char *text);
/* The same as a new string. */
char *text_for_terminal(const char *text);

/* `;` and control characters become `\xNN`. Other bytes stay as they are. */
void text_append_folded(GString *out, const char *text);

/* A JSON string with its quotes. A byte that is not UTF-8 reads as the four characters `\xNN`. */
void text_append_json(GString *out, const char *text);

/* For XML or HTML content and attribute values. What a terminal must not get becomes `\xNN`. */
void text_append_xml(GString *out, const char *text);

/* One CSV field, escaped as for a terminal. One that would be a formula gets a leading `'`. */
void text_append_csv(GString *out, const char *text);

/* One word for a shell, quoted only if it has to be, and safe for a terminal. */
void text_append_shell(GString *out, const char *word);
/* Words like that, with spaces between them. `words` ends with NULL. */
char *text_shell_command(char *const *words);

void text_append_integer(GString *out, int64_t value);

/* The columns that text takes on a terminal. It has to be UTF-8, as escaped text is. */
size_t text_width(const char *text);

/* Shortens UTF-8 text to `width` columns, by putting `…` in place of its middle or its end. */
void text_elide_middle(GString *text, size_t width);
void text_elide_end(GString *text, size_t width);

/* What follows the last slash. */
const char *text_base_name(const char *path);
