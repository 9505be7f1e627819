/*
 * Reading a mapped file past its end raises SIGBUS, and anyone may shorten a file that libdw has
 * mapped. Between these two calls, this thread reads zeros there instead, unless it blocks SIGBUS.
 */
#pragma once

#include <stdbool.h>

void bus_guard_begin(void);
/* False if any zeros were made up, so that what was read cannot be trusted. */
bool bus_guard_end(void);
