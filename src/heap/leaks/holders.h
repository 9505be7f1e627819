/* Follows the pointers from the roots, and builds the tree of what holds each block. */
#pragma once

#include "heap/leaks/findings.h"
#include "heap/leaks/links.h"
#include "heap/leaks/site_facts.h"
#include "heap/leaks/still.h"

/* Fills the holders and what is suppressed. Returns each block's holder, which is 0 if it is lost.
 */
uint32_t *holders_find(const struct links *graph, const struct still *still,
                       const struct heap_tap *tap, struct site_facts *sites,
                       struct leak_findings *findings);
