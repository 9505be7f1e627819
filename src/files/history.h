/*
 * What the run has done to the file system so far: which file is at which path, and where its
 * content was before the run. A path is unknown until an event tells of it.
 */
#pragma once

#include "files/disk.h"
#include "files/touches.h"

/* An inode. It keeps its identity through renames, and can have several paths. */
struct file {
    struct path *origin;      /* where its content was before the run; NULL if that is all new */
    const struct move *moves; /* the renames that its unknown entries went through, last first */
    const char *target;       /* of a symbolic link; NULL if unknown */
    const char *interpreter;  /* "" for none; NULL if unknown */
    int64_t size, old_size;   /* or METRIC_UNKNOWN */
    uint32_t shared_ways;     /* how `writer` changed it while it had several paths */
    uint32_t writer;
    uint8_t type; /* enum file_type */
    bool is_no_link : 1;
    bool was_looked_at : 1;
    bool is_modified : 1;
    bool has_hard_links : 1;
    bool is_assumed : 1; /* the call that first told of it may also have created it */
};

struct history {
    struct paths paths;
    struct touches touches;
    struct disk disk;
    uint32_t image; /* whose event this is */
    uint32_t epoch; /* rises when a directory moves, after which unknown paths are other ones */
    uint64_t shape; /* rises whenever a name may have come to lead elsewhere */
};

void history_init(struct history *history, enum file_system file_system);
void history_clear(struct history *history);

static inline void history_touch(struct history *history, struct path *path, uint32_t ways)
{
    touches_add(&history->touches, history->image, path, ways);
}

/* Unlike the path's own member, this also draws on its directory and on failed calls. */
enum presence history_presence(const struct history *history, const struct path *path);

/* Something is at this path. Unless the run put it there, it is from before the run. */
struct file *history_find(struct history *history, struct path *path);

/* Takes in what a call or the disk says of a file. `size` is negative if unknown. */
void file_describe(struct file *file, enum file_type type, int64_t size);

static inline bool file_is_described(const struct file *file)
{
    return file->type == FILE_TYPE_REGULAR ? file->size != METRIC_UNKNOWN
                                           : file->type != FILE_TYPE_UNKNOWN;
}

static inline bool name_shows_file(const struct file_name *name)
{
    return name->type != FILE_TYPE_UNKNOWN && name->type != FILE_TYPE_ABSENT;
}

/* history_find, with what a call says of the file. The second asks the disk, once, for the rest. */
struct file *history_describe(struct history *history, struct path *path,
                              const struct file_name *name);
struct file *history_observe(struct history *history, struct path *path,
                             const struct file_name *name);

/* Each of these is one thing that the current image did with success. */
void history_read(struct history *history, struct path *path, uint32_t way);
/* `way` is ACCESS_WROTE, ACCESS_COULD_WRITE or ACCESS_CHANGED. */
void history_write(struct history *history, struct path *path, uint32_t way, bool empties);
struct file *history_create(struct history *history, struct path *path, enum file_type type);
void history_link(struct history *history, struct path *from, struct path *to);
void history_rename(struct history *history, struct path *from, struct path *to, bool exchanges);
void history_remove(struct history *history, struct path *path);

/* It looked, and found nothing. */
void history_miss(struct history *history, struct path *path);
