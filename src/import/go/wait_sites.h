/*
 * Where time is charged. A site is a stack with a reason, and has a tally for every profile. The
 * number of a stack is that of its site without a reason.
 */
#pragma once

#include "import/go/accounting.h"
#include "import/go/id_map.h"

/* The tally of a wait is numbered as its activity. */
enum {
    TALLY_CPU = ACTIVITY_RUNNING,
    TALLY_WAKER = ACTIVITY_COUNT,
    TALLY_COUNT,
    MOST_REASONS = 64, /* Go has about twenty */
};

struct wait_site {
    uint32_t node, reason;
    uint32_t next;  /* a site with the same stack and another reason, or 0 */
    uint32_t entry; /* the name of the outermost frame, or 0 */
    struct tally {
        int64_t delay, count;
    } tallies[TALLY_COUNT];
};

struct wait_sites {
    struct frames *frames;
    GArray *list, *nodes; /* of struct wait_site, and of struct tree_node */
    struct id_map frame_by_address, frame_by_reason, node_by_edge, site_by_node;
    struct wait_reason {
        uint32_t text;
        enum activity activity;
    } reasons[MOST_REASONS];
    uint32_t reason_count;
};

void wait_sites_init(struct wait_sites *sites, struct frames *frames);
void wait_sites_clear(struct wait_sites *sites);

uint32_t wait_sites_add_stack(struct wait_sites *sites, const struct go_frame *frames,
                              size_t count);
uint32_t wait_sites_add_reason(struct wait_sites *sites, const char *text);
uint32_t wait_sites_add_variant(struct wait_sites *sites, uint32_t stack, uint32_t reason);

/* Adds the tree and the profiles. There is a `cpu` only if there were samples. */
void wait_sites_write(struct wait_sites *sites, struct recording *recording);

static inline struct wait_site *wait_sites_get(const struct wait_sites *sites, uint32_t site)
{
    return &g_array_index(sites->list, struct wait_site, site);
}

static inline uint32_t wait_sites_find(struct wait_sites *sites, uint32_t stack, uint32_t reason)
{
    uint32_t site = stack;
    while (wait_sites_get(sites, site)->reason != reason)
        if (!(site = wait_sites_get(sites, site)->next))
            return wait_sites_add_variant(sites, stack, reason);
    return site;
}

/* Only damaged times can reach the limit. */
static inline void delay_add(int64_t *sum, int64_t delay)
{
    *sum = MIN(*sum + delay, GO_LATEST_TIME);
}

static inline void wait_sites_charge(struct wait_sites *sites, uint32_t site, unsigned tally,
                                     int64_t delay)
{
    struct tally *sums = &wait_sites_get(sites, site)->tallies[tally];
    delay_add(&sums->delay, delay);
    sums->count++;
}
