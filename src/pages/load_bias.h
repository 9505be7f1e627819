/* Works out from a process's mappings alone where an ELF file was loaded. */
#pragma once

#include <stdbool.h>

#include "profile/mappings.h"

/*
 * What was added to the addresses of `loads` (GElf_Phdr) in the copy of the file that mapping
 * `index` is part of. False if the mapping is no part of a loaded copy, but plain data.
 */
bool load_bias_find(const GArray *loads, const GArray *mappings, size_t index, uint64_t page_size,
                    uint64_t *bias);

/* Where the zero-filled pages of a segment end, if `address` (without the bias) is one; else 0. */
uint64_t load_zero_fill_end(const GArray *loads, uint64_t address, uint64_t page_size);

/* Whether a segment meets `size` bytes at `address` (without the bias), and maps `offset` there. */
bool load_has_offset(const GArray *loads, uint64_t address, uint64_t size, uint64_t offset);
