/* The processes in an overview. */
#pragma once

#include "view/output.h"
#include "view/selection.h"

/* Lists the largest by the selection's first metric. Prints nothing if there is only one. */
gboolean process_list_print(struct output *output, const struct selection *selection, int64_t whole,
                            GError **error);

struct process_total {
    const struct image *image;
    int64_t total;
};

/* An array of those, by the selection's first metric. Of a single process it may be empty. */
GArray *process_list_rank(const struct selection *selection, GError **error);

/* "pid 12  cc -c a.c", safe for a terminal. */
GString *process_list_describe(const struct image *image);
