/* Gives equal keys one number. A key is any run of bytes. */
#pragma once

#include <glib.h>
#include <stdint.h>

GHashTable *numbering_new(void);

/* The number that the key has. A new key gets `next`, which is not 0. */
uint32_t numbering_find(GHashTable *numbers, const void *key, size_t size, uint32_t next);
