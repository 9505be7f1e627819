/* The paths that a task's descriptors stand for. Tasks can share one table. */
#pragma once

#include <stdbool.h>

#include "files/classifier.h"

struct descriptors;

struct descriptors *descriptors_new(void);
struct descriptors *descriptors_share(struct descriptors *descriptors);
struct descriptors *descriptors_copy(const struct descriptors *descriptors, bool is_for_exec);
void descriptors_release(struct descriptors *descriptors);

/* NULL if it is not known. */
const char *descriptors_path(const struct descriptors *descriptors, int number);

/* With a NULL `name`, the descriptor becomes one that is not known. */
void descriptors_open(struct descriptors *descriptors, int number, const struct file_name *name,
                      bool closes_on_exec);
void descriptors_duplicate(struct descriptors *descriptors, int from, int to, bool closes_on_exec);
void descriptors_close(struct descriptors *descriptors, int first, int last);
void descriptors_set_close_on_exec(struct descriptors *descriptors, int first, int last,
                                   bool closes_on_exec);
void descriptors_follow_rename(struct descriptors *descriptors, const char *from, const char *to);
