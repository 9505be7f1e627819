/* C++'s operator new and operator delete. */
#pragma once

#include <stddef.h>

/* Finds the next operators. It must run before the program can load a library. */
void wrap_new_start(void);

/* The name of the next operator, from `*index` on, that does not call malloc; or NULL. */
const char *wrap_new_needed(size_t *index);
