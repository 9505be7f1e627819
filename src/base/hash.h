/* Hash tables whose keys are 64-bit numbers, held in the pointer itself. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* g_direct_hash would drop the upper half. */
static inline guint hash_wide_number(const void *key)
{
    return (guint)(GPOINTER_TO_SIZE(key) * 0x9e3779b97f4a7c15 >> 32);
}

static inline void *hash_key_of_pair(uint32_t first, uint32_t second)
{
    return GSIZE_TO_POINTER((uint64_t)first << 32 | second);
}
