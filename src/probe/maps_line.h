/* The lines of maps and smaps. */
#pragma once

#include "base/fields.h"

#define MAPS_DELETED " (deleted)"
#define MAPS_NEWLINE "\\012"

/* The fields of smaps that matter, but for VmFlags, and their members in struct mapping. The last
   is the only one that shares its member. */
#define SMAPS_COUNTERS(COUNTER)                                                                    \
    COUNTER("Rss", rss)                                                                            \
    COUNTER("Pss", pss)                                                                            \
    COUNTER("Shared_Clean", shared_clean)                                                          \
    COUNTER("Shared_Dirty", shared_dirty)                                                          \
    COUNTER("Private_Clean", private_clean)                                                        \
    COUNTER("Private_Dirty", private_dirty)                                                        \
    COUNTER("Anonymous", anonymous)                                                                \
    COUNTER("Swap", swap)                                                                          \
    COUNTER("SwapPss", swap_pss)                                                                   \
    COUNTER("Private_Hugetlb", hugetlb)                                                            \
    COUNTER("Shared_Hugetlb", hugetlb)

/* 7f2c4e626000-7f2c4e77b000 r-xp 00026000 fe:00 3411    /usr/lib/x86_64-linux-gnu/libc.so.6 */
struct maps_line {
    uint64_t start, end, offset, device, inode;
    char protection[5];
    struct span name; /* as printed */
};

bool maps_line_parse(struct span line, struct maps_line *heading);

/* The line has a NUL after it. Returns whether to go on. */
typedef bool maps_line_visitor(void *context, struct span line);

/* Reads "maps" or "smaps". Returns 0 or an errno: ESRCH if the process exited or called exec. */
int maps_read_lines(int process_fd, const char *name, maps_line_visitor *visit, void *context);

/* Turns a name as printed into the file's. Returns whether it looked deleted. */
bool maps_name_unescape(char *name);

/* Whether a name that looks deleted or escaped is truly that of the file. */
bool maps_name_is_literal(int process_fd, const char *name, uint64_t inode);
