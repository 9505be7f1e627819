/* Finds the heap state of a process that is not our own child. */
#pragma once

#include "profile/mappings.h"

/* Opens the file behind the mapping `state` for reading and writing; else -1. It needs no ptrace.
 */
int state_search(int process_fd, const struct mapping *state);
