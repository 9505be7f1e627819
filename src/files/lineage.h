/* The process tree, kept as a recording's images: which image each living pid runs. */
#pragma once

#include "files/classifier.h"

struct lineage {
    struct recording *recording;
    const char *machine; /* "" for a log, which may be of a system that does not cut names short */
    GHashTable *living;  /* from a pid to its image's index plus 1 */
    int last_pid;
    uint32_t last_image;
    int64_t latest_time;
};

void lineage_init(struct lineage *lineage, struct recording *recording, const char *machine);
void lineage_clear(struct lineage *lineage);

/* A pid that is not known gets an image, without a parent or a program. */
uint32_t lineage_image(struct lineage *lineage, int pid);

/* The latest image of a pid, even if that has ended; or NO_IMAGE. */
uint32_t lineage_latest_image(const struct lineage *lineage, int pid);

void lineage_fork(struct lineage *lineage, int parent_pid, int pid, int64_t time,
                  const char *directory);
/* Returns the new image. The caller sets its executable, if `exec` has none. */
uint32_t lineage_exec(struct lineage *lineage, const struct file_exec *exec);
void lineage_exit(struct lineage *lineage, int pid, int64_t time, int wait_status);

/* The images that still run end with the recording. */
void lineage_finish(struct lineage *lineage, int64_t time);

static inline struct image *lineage_get(const struct lineage *lineage, uint32_t image)
{
    return &g_array_index(lineage->recording->images, struct image, image);
}
