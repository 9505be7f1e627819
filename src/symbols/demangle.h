/* From the name of a symbol to the name that its programmer knows. */
#pragma once

#include <stdbool.h>

/* Whether the name looks like a mangled one of C++, Rust or D. */
bool is_mangled(const char *symbol);

/*
 * The qualified name without parameters, return type, Rust hash, symbol version or the suffix of a
 * compiler's clone. A name that is malformed, or that would take absurd time or space, stays
 * mangled. Free with g_free.
 */
char *demangle(const char *symbol);
