/* Absolute paths, as a log's directories and descriptors hold them. */
#pragma once

#include "files/classifier.h"

/* Without `.`, `..` or spare slashes. No file is consulted. */
char *path_join(const struct file_name *name);

/* Replaces `*path` if it is `from`, or lies under it. */
void path_follow_rename(char **path, const char *from, const char *to);
