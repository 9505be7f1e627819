/*
 * The address ranges that mmap gave out, and who owns each.
 *
 * No lock is held during a system call, so another thread may map the same addresses between a
 * munmap and our learning of it. Hence a ticket from before the call: newer ranges are left alone.
 */
#pragma once

#include "target/heap/system.h"

uint32_t ranges_ticket(void);

/*
 * `site` is 0 for a region of the allocator. The range takes the place of any that it overlaps. Of
 * a range that has moved, `old_size` bytes were counted as allocated before.
 */
void ranges_add(uintptr_t start, uintptr_t end, uint32_t site, size_t old_size);
void ranges_remove(uintptr_t start, uintptr_t end, uint32_t ticket);
bool ranges_find_owner(uintptr_t address, uint32_t *site);
