#pragma once

#include "base/cursor.h"

/* The contents of the note with this owner and type in a PT_NOTE segment; else an empty cursor. */
static inline struct cursor elf_note_find(struct cursor notes, const char *owner, uint32_t type)
{
    while (cursor_left(&notes)) {
        size_t name_size = cursor_unsigned(&notes, 4), size = cursor_unsigned(&notes, 4);
        uint32_t found_type = cursor_unsigned(&notes, 4);
        struct cursor name = cursor_slice(&notes, (name_size + 3) & ~(size_t)3);
        struct cursor contents = cursor_slice(&notes, size);
        if (found_type == type && strcmp(cursor_string(&name), owner) == 0)
            return contents;
        cursor_take(&notes, -size & 3);
    }
    return notes;
}
