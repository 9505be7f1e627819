/*
 * Open files. A trace shows each attempt to open one, but not its result. One that succeeded is
 * cleaned up in the end, and only then is it given to the log.
 */
#pragma once

#include "import/log/log.h"

enum handle_use {
    HANDLE_WRITTEN = 1,
    HANDLE_LISTED = 2,
    HANDLE_DELETED = 4,
    HANDLE_RENAMED = 8,
};

struct handles {
    struct log *log;
    GHashTable *open;      /* by the address of the kernel's file object */
    GHashTable *spellings; /* of each path that has been opened, by its case-folded form */
};

struct handles handles_make(struct log *log);
void handles_clear(struct handles *handles);

/*
 * `options` are those of NtCreateFile, with the disposition in the top byte.
 * Takes over `path`, which is NULL for a file that does not count.
 */
void handles_create(struct handles *handles, uint64_t object, int pid, char *path,
                    uint64_t options);
void handles_use(struct handles *handles, uint64_t object, enum handle_use use);
void handles_clean_up(struct handles *handles, uint64_t object);
/* No more will be heard of a process's files; or with pid 0, of anyone's. */
void handles_give_up(struct handles *handles, int pid);

/* Windows ignores case, so a file goes by the first spelling with which it was opened. */
const char *handles_spell(struct handles *handles, const char *path);
