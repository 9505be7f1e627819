/* Our own descendants, for a note. */
#pragma once

#include <stddef.h>

#define DESCENDANTS_TEXT 400

/* Counts them, and names the first few. `helper_pid` and its own are left out. */
size_t descendants_name(int helper_pid, char names[DESCENDANTS_TEXT]);
