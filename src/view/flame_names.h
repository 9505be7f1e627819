/* Names for boxes that are too narrow for the whole. */
#pragma once

#define FLAME_FORM_COUNT 3

/*
 * Ever shorter forms of a name: with fewer template arguments, in its last scope, and alone. They
 * lie in the string that it returns, which the caller frees.
 */
char *flame_shorten(const char *label, const char *forms[FLAME_FORM_COUNT]);
