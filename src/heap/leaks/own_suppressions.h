/* The suppressions that an executable carries for LeakSanitizer. */
#pragma once

#include "heap/leaks/still.h"

/*
 * What its __lsan_default_suppressions returns; else NULL. The function is never run, so one that
 * does more than return a constant or a variable only sets `is_unreadable`.
 */
char *own_suppressions_read(const struct still *still, const struct heap_tap *tap,
                            bool *is_unreadable);
