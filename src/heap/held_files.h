/* The files behind the tokens of an agent, which holds them open. */
#pragma once

#include "machine/machine.h"
#include "symbols/binary.h"
#include "wire/heap_state.h"

struct held_files;

struct held_files *held_files_new(struct machine *machine);
void held_files_free(struct held_files *files);

/* That of the next token. False if there are too many, or the build id is none. */
bool held_files_add(struct held_files *files, const char *path, const char *build_id);

/* No more will be added. */
void held_files_close(struct held_files *files);

/* For one thread, other than the one that adds. It may wait for that, and for the link. */
struct binary *held_files_find(struct held_files *files, const struct heap_module *module,
                               const char *executable);
