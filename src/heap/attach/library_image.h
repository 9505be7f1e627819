/* The heap library as proclens carries it. Addresses are those of its ELF file. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct library_image {
    const char *bytes;
    size_t size;
    char *name; /* which tells this build from others */
    uint64_t entry, attachment;
    /* In whole pages. All before the data is at its offset in the file. */
    uint64_t data, data_offset, zeros, end;
};

const struct library_image *library_image(void);
