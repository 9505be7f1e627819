/*
 * How each byte gets exactly one owner: kinds of owner claim addresses in turn, each from what the
 * earlier ones left.
 */
#pragma once

#include <stdbool.h>

#include "profile/mappings.h"

enum page_place {
    IN_RAM,
    IN_SWAP,
    IN_WORKER, /* in RAM, with a copy in the process's typical worker */
    PAGE_PLACES,
};

struct amounts {
    int64_t in[PAGE_PLACES];
};

struct claim {
    uint64_t start, end;
    const char *label;
    uint32_t owner; /* the claimant's own */
    struct amounts got;
};

GArray *claims_new(void);

static inline void claims_add(GArray *claims, uint64_t start, uint64_t end, const char *label,
                              uint32_t owner)
{
    g_array_append_val(claims, ((struct claim){start, end, label, owner, {{0}}}));
}

/* The bytes that have no owner yet: arrays of struct page_run, which may split pages. */
struct unclaimed {
    GArray *runs[PAGE_PLACES];
};

/* Copies the runs. */
struct unclaimed unclaimed_make(const GArray *resident, const GArray *swapped,
                                const GArray *copied);
void unclaimed_clear(struct unclaimed *unclaimed);

/* Gives each claim what is left at its addresses in one place. The claims are by rising start. */
void unclaimed_give_from(struct unclaimed *unclaimed, enum page_place place, GArray *claims);
void unclaimed_give(struct unclaimed *unclaimed, GArray *claims);

/* Whether anything is left in a range. */
bool unclaimed_has(const struct unclaimed *unclaimed, uint64_t start, uint64_t end);
