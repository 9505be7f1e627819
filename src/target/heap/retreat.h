/*
 * Under RLIMIT_AS, RLIMIT_DATA or RLIMIT_MEMLOCK, our tables take address space that the program
 * may need. So when one of its allocations fails that would fit without us, tracking stops for good
 * and the space is given back.
 */
#pragma once

#include "target/heap/system.h"

/* Call it after a failure, outside any wrapper's work. Returns whether the call is worth repeating.
 */
bool retreat_for(size_t size);
/* The same after mlockall. */
bool retreat_for_locking(void);

/* The same, for no call in particular. Returns whether the memory is given back. */
bool retreat(void);
