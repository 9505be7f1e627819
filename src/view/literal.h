/* Reads one Python literal made of lists, dicts and strings, of which JSON's are a subset. */
#pragma once

#include <glib.h>

#include "base/cleanup.h"

#define LITERAL_DEEPEST 66

enum literal_kind {
    LITERAL_STRING,
    LITERAL_LIST, /* or a tuple */
    LITERAL_DICT,
};

/* Both count from 1. A column is a character, and so is a tab. */
struct text_position {
    const char *source;
    unsigned line, column;
};

struct literal {
    enum literal_kind kind;
    struct text_position position;
    char *text;       /* of a string */
    GPtrArray *items; /* of struct literal; in a dict, each key and then its value */
};

/* `bytes` is UTF-8, or UTF-16 with a byte order mark. `source` has to outlive the result. */
struct literal *literal_parse(const char *source, const char *bytes, size_t size, GError **error);
void literal_free(struct literal *literal);
DEFINE_OWNED(literal)

/* An ERROR_USAGE that starts with `source:line:column: `. Returns false. */
gboolean fail_at(GError **error, struct text_position position, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
