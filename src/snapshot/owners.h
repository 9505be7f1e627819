/* Gives each byte of a reading its owner. */
#pragma once

#include "pages/file_layout.h"
#include "snapshot/allocators.h"
#include "snapshot/ledger.h"
#include "snapshot/reading.h"

struct owners {
    int pid, process_fd;
    uint32_t image, snapshot;
    struct allocators allocators;
    struct file_layouts *layouts;
    struct reading *reading;
    struct ledger ledger;
    bool has_copies; /* some process of this snapshot has workers, so all get `copied` */

    /* Set by owners_explain. */
    struct unclaimed unclaimed;
    struct amounts *estimates; /* by site; NULL unless the heap is sampled */
    struct amounts unsampled;  /* then: the allocator's memory outside the samples */
};

/* Adds `rss`, and for a tracked process the heap's profiles. It finishes the ledger. */
void owners_explain(struct owners *owners);
