/* Where functions start, as `.eh_frame_hdr` tells even of a stripped file. */
#pragma once

#include "symbols/elf_file.h"

struct function_starts;

/* NULL if the file has no such table. `file` must outlive it. */
struct function_starts *function_starts_new(const struct elf_file *file);
void function_starts_free(struct function_starts *starts);

/* The start of the function that holds `address`, or `address` if no function is known to. */
uint64_t function_starts_find(const struct function_starts *starts, uint64_t address);
