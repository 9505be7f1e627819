/* What a scan needs to know of each site's call stack. */
#pragma once

#include "heap/leaks/suppressions.h"
#include "heap/tap.h"

struct site_facts;

/* After the tap's walk. `suppressions` may be NULL. */
struct site_facts *site_facts_new(const struct heap_tap *tap,
                                  const struct suppressions *suppressions);
void site_facts_free(struct site_facts *facts);
DEFINE_OWNED(site_facts)

/* The innermost frame that is the program's own code, without those that it is inlined into. */
uint32_t site_facts_frame(struct site_facts *facts, uint32_t site);

bool site_facts_is_suppressed(struct site_facts *facts, uint32_t site);
