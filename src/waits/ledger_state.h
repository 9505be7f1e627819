/* What the files behind ledger.h share. */
#pragma once

#include "waits/ledger.h"

/* Gives numbers from 1 to 64-bit keys, in the order in which they come. */
struct numbering {
    GHashTable *numbers;
    GArray *keys; /* of uint64_t; the first stands for none */
};

struct numbering numbering_make(void);
void numbering_clear(struct numbering *numbering);
uint32_t numbering_add(struct numbering *numbering, uint64_t key);

static inline uint32_t numbering_add_pair(struct numbering *numbering, uint32_t high, uint32_t low)
{
    return numbering_add(numbering, (uint64_t)high << 32 | low);
}

static inline uint64_t numbering_key(const struct numbering *numbering, uint32_t number)
{
    return g_array_index(numbering->keys, uint64_t, number);
}

static inline uint32_t numbering_high(const struct numbering *numbering, uint32_t number)
{
    return numbering_key(numbering, number) >> 32;
}

static inline uint32_t numbering_low(const struct numbering *numbering, uint32_t number)
{
    return (uint32_t)numbering_key(numbering, number);
}

/* The first profiles have the numbers of their states. */
enum ledger_profile {
    LEDGER_CPU = STATE_RUNNING,
    LEDGER_SYSCALL = STATE_COUNT,
    LEDGER_WAKER,
    LEDGER_HANDOVER,
    LEDGER_PROFILE_COUNT,
};

extern const char *const ledger_profile_names[LEDGER_PROFILE_COUNT];

struct ledger_row {
    struct row_key {
        uint32_t profile;
        struct wait_site site;
        uint32_t waker_stack; /* only in `handover` */
    } key;
    struct wait_amount amount;
    uint32_t node; /* in its image's tree, once that is made */
};

/* In place of a location's number, a stack's step has this plus that of a label. */
#define STEP_LABEL ((uint32_t)1 << 31)
/* In place of a subject, an object has this, and then a label. */
#define LEDGER_FILE UINT32_MAX

/* Later ones have only their type, so that the recording does not grow with the run. */
#define LEDGER_MOST_FILES 10000

struct ledger_thread {
    struct wait_thread thread; /* its name is in the ledger's `texts` */
    int64_t count;
};

struct wait_ledger {
    struct recording *recording;
    struct code *code;
    struct frames texts;        /* only its strings are used: for labels, and threads' names */
    struct numbering locations; /* of code */
    struct numbering variables; /* their locations */
    struct numbering stacks;    /* of the caller's stack, and a step */
    struct numbering objects;   /* of a futex's subject, and its variable */
    size_t file_count;
    GHashTable *rows;           /* a set of struct ledger_row */
    GArray *threads;            /* of struct ledger_thread */
    GHashTable *merged_threads; /* from an image and a name to 1 + an index in `threads` */
    struct {
        bool delay, count;
    } unknown[LEDGER_PROFILE_COUNT];
};

/* The row with this key, which is added if it is new. */
struct ledger_row *ledger_row(struct wait_ledger *ledger, struct row_key key);
