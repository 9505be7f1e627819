/* What the views for people share: colours, amounts, names that fit, and notes. */
#pragma once

#include "view/output.h"
#include "view/view.h"

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_ACCENT,
    STYLE_WARNING,
};

/* The text has to be safe for a terminal already. */
void style_print(struct output *output, enum style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* At the right of `width` columns. printf counts bytes, of which µ has two. */
void style_right(struct output *output, enum style style, size_t width, const char *text);

/* The columns that a line has left after `used`: never so few that nothing can be read. */
size_t style_room(const struct output *output, size_t used);

/* "1.50 MiB" or "unknown"; with `signed_always`, "+1.50 MiB". */
struct unit_text style_amount(enum unit unit, int64_t value, bool signed_always);
/* The total of the view's metric with this index, as an amount. */
struct unit_text style_total(const struct view *view, size_t metric);

/* "12.3%", or "" if there is no such share. */
struct unit_text style_share(int64_t part, int64_t whole);

/* An untrusted name, escaped and shortened: template arguments go first, then scopes, then its
 * middle. */
char *style_name(const char *name, size_t width);
/* "file.c:12", else the module's base name, else "". Escaped, and at most `width` columns. */
char *style_place(const struct view_frame *frame, size_t width);
/* Prints both, but a module only if the name leaves room. Returns the columns that it took. */
size_t style_frame(struct output *output, const struct view_frame *frame, size_t width);

/* An empty line, and an untrusted title that is shortened to fit. */
void style_title(struct output *output, const char *title);

/* A line with an amount, and what it is. */
void style_figure(struct output *output, const char *amount, const char *meaning);

/* An amount and its share of the whole, which start a row of an overview. */
#define STYLE_FIGURES_WIDTH 20
void style_figures(struct output *output, enum unit unit, int64_t value, int64_t whole);

/* "label: text" and a newline. The text is untrusted, and is wrapped to the output's width. */
void style_paragraph(struct output *output, enum style style, const char *label, const char *text);

/* The first few notes of each kind, or all if the output has no limit. */
void style_notes(struct output *output, const GArray *notes, bool with_hints);

/* What the view shows and its total, the notes that qualify it, and an empty line. */
void style_heading(struct output *output, const struct view *view);
