/* What to tell the user where malloc is not the whole story. */
#pragma once

#include "profile/recording.h"
#include "symbols/binary.h"
#include "wire/heap_session.h"

/* A constant text, if this file is a runtime that bypasses malloc in this process; else NULL. */
const char *advice_for_runtime(const char *path, int process_fd);
/* The same from its environment, of which only the advice_variables matter. */
const char *advice_for_runtime_with(const char *path, char **environment);
GPtrArray *advice_variables(void);

/* A constant text, if the program has an allocator of its own; else NULL. */
const char *advice_for_executable(struct binary *executable);

void advice_note_obstacle(enum heap_obstacle obstacle, const char *program,
                          struct recording *recording);

/* A note for each program that a session could not track, and for processes that `gave_up`. */
void advice_note_untracked(const struct heap_session *session, unsigned gave_up,
                           struct recording *recording);
