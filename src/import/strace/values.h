/* The arguments of a call, as strace prints them. */
#pragma once

#include "import/scan.h"

/* Takes one argument, and the comma after it. */
struct span strace_take_argument(struct span *arguments);

enum strace_string {
    STRING_WHOLE,
    STRING_CUT,
    STRING_NULL,
    STRING_POINTER, /* strace could not read the memory */
    STRING_DAMAGED,
};

/* Takes a string with its quotes, and replaces the content of `text`. */
enum strace_string strace_take_string(struct span *arguments, GString *text);
/* Reads `["ls", "-l"]`. What was cut ends with "...". */
char **strace_read_strings(struct span argument);

/* Takes `AT_FDCWD`, `3` or `3</etc>`. `path` is left empty unless -y gave one. */
bool strace_take_descriptor(struct span *arguments, int *number, GString *path);

/* Reads `O_RDONLY|O_CLOEXEC` or a number. Only the flags that matter to files are known. */
uint64_t strace_read_flags(struct span argument);
