/*
 * libiberty refuses to print a tree of over 1,024 levels, whatever the options, and each item of a
 * template's argument list is a level. This prints such a tree in pieces, from the bottom up.
 */
#pragma once

/* The C++ name, to be freed with g_free, or NULL. It needs a stack in proportion to `symbol`. */
char *deep_name_demangle(const char *symbol);
