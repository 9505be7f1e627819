/* Finds the heap state of a process that is not our own child. */
#pragma once

#include "probe/mapped_file.h"

/*
 * Opens the file behind the mapping `state` for reading and writing. It needs no ptrace. Else -1,
 * and errno is EPROTO for a state of another version, or EACCES.
 */
int state_search(int process_fd, const struct mapped_place *state);
