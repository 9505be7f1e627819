/* The lines of /proc/PID/maps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct maps_line {
    uint64_t start, end, offset, inode;
    unsigned major, minor;
    char protection[5];
    const char *name; /* as the kernel prints it; "" for anonymous memory */
};

/* `line` has no newline, and `name` points into it. */
bool maps_line_parse(const char *line, struct maps_line *parsed);
