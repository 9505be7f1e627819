/*
 * Keeps inflated sections in the user's cache folder, since inflating the C library's DWARF would
 * otherwise be most of the cost of a short run. A file holds the plain bytes and nothing else. It
 * is used only if it has the size and the checksum that the compressed section itself states.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

struct section_key {
    const char *build_id; /* nothing is kept if this is NULL */
    uint64_t size;
    uint32_t adler32;
};

/* The bytes, mapped, so for use inside a bus guard; or NULL. */
GBytes *section_cache_load(const struct section_key *key);

/* Does nothing if the section is too small or large to be worth it, or cannot be written. */
void section_cache_store(const struct section_key *key, const void *bytes);
