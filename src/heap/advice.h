/* What to tell the user where malloc is not the whole story. */
#pragma once

#include "symbols/binary.h"
#include "wire/heap_session.h"

/* A constant text, if this file is a runtime that bypasses malloc in this process; else NULL. */
const char *advice_for_runtime(const char *path, int process_fd);

/* A constant text, if the program has an allocator of its own; else NULL. */
const char *advice_for_executable(struct binary *executable);

char *advice_for_obstacle(enum heap_obstacle obstacle, const char *program);
