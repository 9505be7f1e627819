/* What the files library and the keeper both do about a call that names a file. Neither keeps
 * errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#include "wire/file_lanes.h"

/* A system call that the filter lets by. Returns the kernel's result: an error is a negative errno.
 */
long marked_call(long number, long first, long second, long third, long fourth, long fifth);

/* The action and flags of an open. */
struct file_record file_record_of_open(unsigned long flags);

struct file_sight file_sight_of(mode_t mode, int64_t size, bool followed);

/* Looks at a path as a call is about to. Returns 0 or the errno. `status` is filled on success. */
int file_look(int folder_fd, const char *path, bool follows, struct file_sight *sight,
              struct stat *status);

/* Whether a path leads through a link in /proc whose meaning depends on who asks. */
bool path_is_personal(const char *path);

bool lane_has_room(const struct lane *lane);

/* The caller owns the lane, which has room. `record` has the strings' lengths. */
void lane_add(struct file_lanes *lanes, struct lane *lane, struct file_record record,
              const char *const strings[RECORD_STRINGS]);

/* Returns the doorbell's new value. */
uint32_t lanes_ring(struct file_lanes *lanes);

static inline size_t record_size(const struct file_record *record)
{
    size_t size = sizeof *record;
    for (size_t i = 0; i < RECORD_STRINGS; i++)
        size += record->lengths[i] + 1;
    return (size + 7) & ~(size_t)7;
}
