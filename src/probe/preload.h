/*
 * probe/ launches programs and reads their state. It uses libc alone. This header and program.h
 * also allocate nothing, since they run between vfork and exec.
 *
 * Here: putting a library into a program's environment, or keeping it out.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct preload {
    const char *library;
    const char *variable, *value; /* what tells the library where its recorder is */
};

/* The value of the last entry of that name, as the loader takes it. `environment` may be NULL. */
const char *environment_find(char *const *environment, const char *name);

/* Whether the environment has the variable, and the library first in LD_PRELOAD. */
bool preload_is_in(const struct preload *preload, char *const *environment);

/* How many words preload_apply needs. */
size_t preload_room(const struct preload *preload, char *const *environment);

/* A copy in `room`, with the library and the variable if `wanted`, and else with neither. */
char **preload_apply(const struct preload *preload, char *const *environment, bool wanted,
                     char **room);
