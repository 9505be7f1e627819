/* The heaps of tracked processes, as Go's heap profile. The programs never wait for it. */
#pragma once

#include "view/output.h"

/* `process` is a pid or a name. NULL means all that are tracked, which may be none. */
gboolean scrape_heap(const char *process, const char *sample_type, struct output *output,
                     GError **error);
