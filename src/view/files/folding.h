/* Views for people give one row to /proc, /sys and /dev, and to a directory that was read in full.
 */
#pragma once

#include "view/files/set.h"

/* Whether the entry is one of those three, whose files are the kernel's. */
bool file_entry_is_virtual(const struct file_entry *entry);

/* For each entry, whether it is one of them or below one. Free with g_free. */
bool *file_set_mark_virtual(const struct file_set *set);

/* For each entry, the one whose row has it in these profiles: often itself. Free with g_free. */
uint32_t *file_set_fold(const struct file_set *set, unsigned profiles);
