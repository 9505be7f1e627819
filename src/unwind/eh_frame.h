/* Finds the call frame instructions of a function, through the index in .eh_frame_hdr. */
#pragma once

#include "base/cursor.h"
#include "unwind/rule.h"

struct frame_description {
    uint64_t start; /* the function's first address */
    uint64_t size;
    uint64_t code_alignment;
    int64_t data_alignment;
    unsigned return_register;
    bool signal;
    struct cursor common, own; /* the instructions of the CIE and of the FDE */
};

bool eh_frame_find(const struct unwind_table *table, uint64_t address,
                   struct frame_description *description);

/*
 * Makes the next row of an index for the `size` bytes of .eh_frame at the table's `header`. The
 * offset in them starts at 0. False at the end.
 */
bool eh_frame_next(const struct unwind_table *table, uint64_t size, uint64_t *offset,
                   struct unwind_entry *entry);
