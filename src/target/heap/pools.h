/* The blocks of the program's own pools. The caller holds the lock, so all figures are exact. */
#pragma once

#include "target/heap/thread.h"

/* Copies a name into the state. 0 if there is no room. */
uint32_t name_add(const char *text);

/* `stack` is from stack_site. False if there is no room. */
bool pools_allocate(struct thread *thread, const void *pool, const char *name, uintptr_t block,
                    size_t size, uint32_t stack);
void pools_free(struct thread *thread, const void *pool, uintptr_t first, uintptr_t last);
