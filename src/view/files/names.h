/* From an entry of a file set to its path, and back. All paths are untrusted bytes. */
#pragma once

#include "view/files/set.h"

/* NO_ENTRY if no path has this one as its start. `path` is absolute, without `.` and `..`. */
uint32_t file_set_find(const struct file_set *set, const char *path);
/* The same for a directory as a user typed it: as it is written, or else where its links lead. */
uint32_t file_set_find_typed(const struct file_set *set, const char *directory);
/* Where the first recording's command started, or NO_ENTRY. */
uint32_t file_set_find_start(const struct file_set *set);

/* For each entry, whether it is `top` or below it. `top` may be NO_ENTRY. Free with g_free. */
bool *file_set_mark_below(const struct file_set *set, uint32_t top);

/* Finds the root directory and the variables' directories. A step of file_set_new. */
void file_set_place_aliases(struct file_set *set);

/* These three replace what `out` holds, and return its text. */

const char *file_set_path(const struct file_set *set, uint32_t entry, GString *out);
/* Relative to `top` if it is below that, and `.` for `top` itself; else absolute. */
const char *file_set_path_from(const struct file_set *set, uint32_t top, uint32_t entry,
                               GString *out);
/* The same, but a variable or the root directory that is nearer takes the place of `top`. */
const char *file_set_label(const struct file_set *set, uint32_t top, uint32_t entry, GString *out);

struct labelled_entry {
    const char *label;
    uint32_t entry;
};

/* Adds one to an array of them, with a copy of the label that is kept in `text`. */
void labelled_entries_add(GArray *entries, GStringChunk *text, const char *label, uint32_t entry);

/* Sorts an array of struct labelled_entry by the bytes of the labels. */
void labelled_entries_sort(GArray *entries);

/* The entries that file_set_has, sorted so. Their labels are kept in `text`. */
GArray *file_set_list(const struct file_set *set, GStringChunk *text);
