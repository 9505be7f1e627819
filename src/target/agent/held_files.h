/* The files of a tracked command's modules, which stay open for a fetch at any later time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Takes over the descriptor of the next token's file, or -1. */
void held_file_add(int fd, bool has_build_id);

/*
 * A new descriptor; -1 if there is none, or if nothing would tell that the file was written over.
 * While it was not, `changed` is set to its time of change when it was opened: deleting moves that.
 */
int held_file_open(uint64_t token, uint64_t *changed);
