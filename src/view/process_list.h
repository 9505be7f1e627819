/* The processes in an overview. */
#pragma once

#include "view/output.h"
#include "view/selection.h"

/* Lists the largest by the selection's first metric. Prints nothing if there is only one. */
gboolean process_list_print(struct output *output, const struct selection *selection, int64_t whole,
                            GError **error);
