/* For calls that must not be made twice: what is at the path is looked at first. */
#pragma once

#include "target/files/shortcut.h"

/* Returns the descriptor, -1 with errno, or DECLINED if the call is to be left to libc. */
#define DECLINED (-2)
int open_by_shortcut(enum wrapped function, int folder_fd, const char *path, int flags, int mode);
