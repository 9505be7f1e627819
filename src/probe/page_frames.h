/* What the kernel says of physical pages. It needs CAP_SYS_ADMIN in the first user namespace. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether pagemap shows frame numbers to this process, and the calls below work. */
bool page_frames_visible(void);

/* Whether this is the zero page or part of the huge one, which are in no RSS. */
bool page_frame_is_zero(uint64_t frame);

/* Sets each of `count` words to whether its frame is such a page. */
void page_frames_find_zeros(uint64_t first, size_t count, uint64_t *are_zero);

/* The frame of a page of our own; 0 if it has none, or frames are hidden. */
uint64_t page_frame_at(uintptr_t address);

/* How often each of `count` frames is mapped. It is 0 for one that is in no RSS. */
void page_frames_read_counts(uint64_t first, size_t count, uint64_t *counts);
