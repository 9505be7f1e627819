/*
 * Collects what a demangler prints, within limits of time and space. Back references let a short
 * symbol stand for exponentially much of either.
 */
#pragma once

#include <libiberty/demangle.h>
#include <stdbool.h>

/* Returns 0 on failure. It may be run twice, and abandoned at any point, so it must not allocate.
 */
typedef int text_printer(const void *subject, demangle_callbackref print, void *context);

/*
 * The text, to be freed with g_free, or NULL. `exceeded` tells a limit from the printer's failure.
 * `symbol_length` is that of the mangled name.
 */
char *bounded_text(text_printer *printer, const void *subject, size_t symbol_length,
                   bool *exceeded);
