/* The system calls that matter to files, by the names that strace gives them. */
#pragma once

#include "import/scan.h"
#include "wire/file_action.h"

enum call_kind {
    CALL_PATH, /* the row says it all */
    CALL_STAT,
    CALL_OPEN,
    CALL_EXEC,
    CALL_CHDIR,
    CALL_CHROOT,
    CALL_LIST,
    CALL_GETCWD,
    CALL_FORK,
    CALL_UNSHARE,
    CALL_EXIT,
    CALL_CLOSE,
    CALL_CLOSE_RANGE,
    CALL_DUP,
    CALL_FCNTL,
    CALL_SOCKET_PATH,
    CALL_TRANSFER,
    CALL_MMAP,
    CALL_IO_URING,
    CALL_BY_HANDLE,
    CALL_KIND_COUNT,
};

struct call_row {
    const char *name;
    enum call_kind kind;
    /*
     * A letter for each argument, as far as they matter: `d` a descriptor and `p` a path from it,
     * `D` and `P` the same for the other name, `t` a link's text, `o` open's flags, `a` AT_ flags,
     * `r` rename's flags, `l` a length, `v` a structure or a list, and `-` any other.
     */
    const char *arguments;
    enum file_action action;
    unsigned flags;
};

/* NULL for a call that does not matter. */
const struct call_row *call_row_find(struct span name);
