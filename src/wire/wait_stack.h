/* The stacks of waits, in a form that does not depend on where a process has loaded its files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A deeper stack keeps its inner frames, and is marked as cut. */
#define WAIT_DEEPEST_STACK 512

/*
 * A location is a file's number above an offset in that file. In code without a file, it is the
 * address with LOCATION_GENERATED. It lies inside the instruction: of a call, at the last byte.
 */
#define LOCATION_OFFSET_BITS 40
#define LOCATION_GENERATED ((uint64_t)1 << 63)

enum {
    CODE_GENERATED = 0,
    CODE_VDSO = 1,
    CODE_FIRST_FILE = 2,
    CODE_FILE_LIMIT = 1 << (63 - LOCATION_OFFSET_BITS),
};

/* An executable mapping. */
struct code_region {
    uint64_t start, end;
    uint64_t location; /* of its first byte */
};

static inline uint64_t location_make(uint32_t file, uint64_t offset, uint64_t address)
{
    return file == CODE_GENERATED ? LOCATION_GENERATED | address
                                  : (uint64_t)file << LOCATION_OFFSET_BITS | offset;
}

static inline uint32_t location_file(uint64_t location)
{
    return location & LOCATION_GENERATED ? CODE_GENERATED : location >> LOCATION_OFFSET_BITS;
}

static inline bool code_region_holds(const struct code_region *region, uint64_t address)
{
    return address - region->start < region->end - region->start;
}

static inline uint64_t code_region_locate(const struct code_region *region, uint64_t address)
{
    return region->location + (address - region->start);
}
