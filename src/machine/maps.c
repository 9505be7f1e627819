#include "machine/maps.h"

#include <inttypes.h>
#include <stdio.h>

/* 7f2c4e626000-7f2c4e77b000 r-xp 00026000 fe:00 3411    /usr/lib/x86_64-linux-gnu/libc.so.6 */
bool maps_line_parse(const char *line, struct maps_line *parsed)
{
    int name_start = 0;
    sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n", &parsed->start,
           &parsed->end, parsed->protection, &parsed->offset, &parsed->major, &parsed->minor,
           &parsed->inode, &name_start);
    parsed->name = line + name_start;
    return name_start > 0;
}
