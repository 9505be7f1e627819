/* Looking at this machine's files, where there are any to look at. Never inside /proc. */
#pragma once

#include <dirent.h>

#include "files/classifier.h"
#include "files/paths.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* A path as lstat has it. The type is FILE_TYPE_UNKNOWN where that cannot be asked. */
struct sight {
    enum file_type type;
    int64_t size;
    bool predates_run; /* it is certain that nothing about it has changed since the run began */
};

struct disk {
    enum file_system file_system;
    int64_t run_began; /* by the clock that stamps files */
    GString *text;
    const struct path *last_seen;
    struct sight last_sight;
};

/* For FILE_SYSTEM_LIVE, the run begins now. */
void disk_init(struct disk *disk, enum file_system file_system);
void disk_clear(struct disk *disk);

/* Asking twice in a row for one path costs one system call, until disk_forget. */
struct sight disk_look(struct disk *disk, const struct path *path);

static inline void disk_forget(struct disk *disk)
{
    disk->last_seen = NULL;
}

/* Whether the path leads somewhere, through any links. */
bool disk_reaches(struct disk *disk, const struct path *path);

/* What a symbolic link says, to be freed; or NULL. */
char *disk_read_link(struct disk *disk, const struct path *path);

/* A descriptor for reading a regular file that has something in it; or -1. */
int disk_open_file(struct disk *disk, const struct path *path);

/* NULL if it cannot be listed. Its entries end with NULL, and lack `.` and `..`. */
DIR *disk_open_directory(struct disk *disk, const struct path *path);
const struct dirent *disk_next_entry(DIR *directory);
