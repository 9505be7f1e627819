/* Does for an attached library what the loader does for a preloaded one. */
#pragma once

#include <stdbool.h>

#include "wire/heap_attach.h"

/* Binds our imports, finds the next functions, and lists the hooks. 0, or an enum attach_failure.
 */
long attach_link(const void *loader_header, bool is_young, struct heap_attachment *attachment);
