/* What differs in a library that was attached to a running process. */
#pragma once

#include <linux/futex.h>

#include "target/heap/system.h"

/* NULL in a preloaded library. Else a word that has a thread's id while proclens records. */
extern const uint32_t *attached_recorder;

/* Gives the tables' memory back, once. */
void attach_notice_death(void);

HOT bool attach_is_over(void)
{
    uint32_t word = acquire(*attached_recorder);
    if (unlikely(word & FUTEX_OWNER_DIED))
        attach_notice_death();
    return !(word & FUTEX_TID_MASK);
}
