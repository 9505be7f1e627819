/* What a byte counts for in each metric, given what is known of its page and its mapping. */
#pragma once

#include "pages/amounts.h"
#include "pages/frame_table.h"

/* What smaps adds for the pages of one mapping. Each share is NAN where it tells nothing. */
struct mapping_hints {
    double shared_pss; /* of a byte that is in RAM and mapped more than once */
    double swap_pss;   /* of a byte in swap */
    bool swap_is_sole;
    bool swap_is_chosen; /* every mapper of its swap slots is a chosen process */
};

/* `word` is that of an extent. `use` is NULL where the frame table does not have the page. */
struct amounts page_worth(uint64_t word, const struct frame_use *use,
                          const struct mapping_hints *hints);

/* All the bytes of a mapping but its `vm`, from smaps alone. */
struct amounts mapping_worth(const struct mapping *mapping);

/* `swap` bytes, whose shares add up to `swap_pss`, and of which nothing else is known. */
struct amounts swap_worth(double swap, double swap_pss);
