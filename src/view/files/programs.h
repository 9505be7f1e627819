/* The processes in the overview of `files`. */
#pragma once

#include "view/files/set.h"
#include "view/output.h"

/* For each process, the struct image that it ran last. */
GPtrArray *programs_list_last(const struct file_set *set);

struct program {
    const char *name;
    size_t runs;
};

/* An array of those, the most runs first. */
GArray *programs_count(const GPtrArray *images);

/* A few processes get a row each. Many are counted by the program that they ran last. */
void programs_print(const struct file_set *set, struct output *output);
