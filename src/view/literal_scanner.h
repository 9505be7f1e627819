/* The words of a Python literal: white space, comments and strings. */
#pragma once

#include <stdbool.h>

#include "view/literal.h"

struct scanner {
    const char *at; /* in text that ends with NUL */
    struct text_position position;
};

/* Steps over `count` bytes, which must be there. */
void scanner_advance(struct scanner *scanner, size_t count);

/* Steps over white space and comments, and returns the byte after them. */
char scanner_peek(struct scanner *scanner);

bool scanner_is_at_string(const struct scanner *scanner);

/* Appends the value of the string that starts here. */
gboolean scanner_read_string(struct scanner *scanner, GString *value, GError **error);
