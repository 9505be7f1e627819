/* An error's message, for code that needs libc alone. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

struct complaint {
    char text[512];
};

/* Returns false, as `fail` does. The format may have %m. */
__attribute__((format(printf, 2, 3))) static inline bool complain(struct complaint *complaint,
                                                                  const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(complaint->text, sizeof complaint->text, format, values);
    va_end(values);
    return false;
}
