/* What can be told of a program before it is executed. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "wire/heap_session.h"

/* The file that execvp would run for `name`: itself, or `buffer`, or NULL if there is none. */
const char *program_search(const char *name, char *buffer, size_t size);
/* The size of buffer that is enough. */
size_t program_search_room(const char *name);

/* Why a preloaded library would not work in the program, or in the interpreter of a script. */
enum heap_obstacle program_obstacle(int folder_fd, const char *path, char *const *environment);

/* Whether the library would change what the program does. If not, it is passed on for children. */
static inline bool obstacle_bars_library(enum heap_obstacle obstacle)
{
    return obstacle == OBSTACLE_32_BIT || obstacle == OBSTACLE_FOREIGN ||
           obstacle == OBSTACLE_SANITIZER || obstacle == OBSTACLE_NO_LIBRARY;
}
