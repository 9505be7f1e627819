/* The inside of the accounting, which accounting.c and narrowing.c share. */
#pragma once

#include "import/go/wait_sites.h"

struct life {
    struct goroutine goroutine; /* first, so that a pointer to it is one to the life */
    enum activity activity;     /* of the open interval */
    uint32_t site;
    uint32_t function; /* a string, or 0 while it is unknown */
    bool has_run;
    int64_t times[ACTIVITY_COUNT];

    /* These matter only when the options narrow the profiles. */
    int64_t counted, counted_until;    /* how much of the open interval counts so far */
    uint32_t region_depth, task_depth; /* how many of the chosen ones it is inside */
    GArray *postponed;                 /* charges that wait for its function to be known */
};

struct go_accounting {
    struct recording *recording;
    const struct import_options *options;
    struct wait_sites sites;
    struct id_map lives, group_by_function;
    GPtrArray *spare_lives;
    int64_t start, end;
    bool is_damaged;

    bool is_narrowed;
    uint64_t chosen_goroutine, chosen_task; /* 0 unless the option is an id */
    struct id_map tasks; /* the chosen ones, each with 1 + the id of the goroutine that is in it */
};

static inline struct life *life_of(struct goroutine *goroutine)
{
    return (struct life *)goroutine;
}

void narrowing_init(struct go_accounting *accounting);
/* How much of the interval that ends now is in the chosen time, regions and tasks. */
int64_t narrowing_take_delay(struct go_accounting *accounting, struct life *life, int64_t time);
/* Whether this moment is. */
bool narrowing_covers(const struct go_accounting *accounting, const struct life *life,
                      int64_t time);
/* Whether the goroutine is a chosen one, as far as is known. */
bool narrowing_chooses(const struct go_accounting *accounting, const struct life *life);
/* Charges a site if the goroutine is a chosen one, or once it turns out to be. */
void narrowing_charge(struct go_accounting *accounting, struct life *life, uint32_t site,
                      unsigned tally, int64_t delay);
/* For when the goroutine's function has become known, or never will. */
void narrowing_decide(struct go_accounting *accounting, struct life *life);
