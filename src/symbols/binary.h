/* symbols/ turns addresses in ELF files into frames: names, source lines and inlined calls. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"
#include "profile/frames.h"
#include "symbols/debug_file.h"

/* One build of one executable or library. One thread at a time may use it. */
struct binary;

/*
 * Reads no symbols yet. `path` is the name that the program knew. `build_id` is in hexadecimal, or
 * NULL. `fd` is taken over; it is -1 if the file is gone, and symbols may then still be found by
 * build id. A file with another build id is never used. `root_fd` is taken over too: the root
 * folder of a process in another mount namespace, searched for debug files before ours; else -1.
 * That search happens here, so call this while the process lives.
 */
struct binary *binary_new(const char *path, const char *build_id, int fd, int root_fd);
/* The same with a `root` that is taken over, and was searched already. */
struct binary *binary_new_below(const char *path, const char *build_id, int fd,
                                struct foreign_root root);
void binary_free(struct binary *binary);
DEFINE_OWNED(binary)

/*
 * Gives each address (as in the ELF file, without the load bias, and inside the instruction) a
 * frame, whatever is known about it: the innermost one, where calls were inlined. An address that
 * was resolved before gets the same frame again, cheaply. The first call adds the module. All calls
 * on one binary pass the same `frames`.
 */
void binary_resolve(struct binary *binary, const uint64_t *addresses, size_t count,
                    struct frames *frames, uint32_t *result);

/* Whether the file defines a function or an object of this name, exported or not. Reads no DWARF.
 */
bool binary_defines(struct binary *binary, const char *symbol);
/* Its address as in the ELF file, or 0. */
uint64_t binary_find_symbol(struct binary *binary, const char *symbol);

/* The demangled object that holds `address`, to be freed with g_free, and the offset in it; or
 * NULL. */
char *binary_name_variable(struct binary *binary, uint64_t address, uint64_t *offset);

/* Frees the symbol tables and DWARF. They are read again if a new address needs them. */
void binary_trim(struct binary *binary);
