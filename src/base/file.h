/* Opening files whose paths another program chose. */
#pragma once

#include <sys/stat.h>

/*
 * Takes over an O_PATH descriptor, or -1, and opens it for reading if it is a regular file with
 * something in it; else -1. So a FIFO or a device, which could block or act, is never opened.
 */
int file_open_located(int location, struct stat *status);
