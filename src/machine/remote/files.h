/* Copies of the files that another machine's processes map. */
#pragma once

#include "machine/machine.h"
#include "profile/mappings.h"

/*
 * Both give a real descriptor, or -1. They need the mapping's addresses, device, inode and name. If
 * the device is 0, the name alone is tried. The process may be -1, as after the link has dropped.
 */

/* A file of the right size in which only the ELF and program headers are sure to be filled in. It
   costs no round trip after WAY_FILE_HEADS was read ahead. */
int remote_file_open_head(int process_fd, const struct mapping *mapping);

/* An ELF file is fetched once, into a cache of that machine's own. Of any other, the head. */
int remote_file_open(int process_fd, const struct mapping *mapping);
