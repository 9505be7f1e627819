/* What is known about an address is a list of calls: its function, then each call inlined there. */
#pragma once

#include <stdint.h>

struct call {
    const char *name, *file; /* NULL if unknown */
    uint32_t line; /* where the next call in the list is made; of the last, the address's */
};
