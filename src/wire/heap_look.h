/*
 * AGENT_LOOK_AT_HEAP: one reading of a heap that some proclens on that machine tracks. The request
 * is a struct heap_look, and then readings as in AGENT_READ. The agent closes the gate, copies, and
 * lets the program go on, all without a word from the workstation.
 *
 * The readings are made while the gate is closed, and come as in AGENT_READ. Item 0 has the parts
 * below. The request fails with the errno of state_search, or with ENOMEM.
 */
#pragma once

#include "wire/heap_state.h"

enum heap_look_depth {
    LOOK_AT_STACKS, /* and no more */
    LOOK_WHILE_RUNNING,
    LOOK_WHILE_HELD,
};

struct heap_look {
    uint64_t start, end, device, inode; /* of the state's first mapping */
    uint64_t resident;                  /* the process's bytes, which bound the agent's own */
    int32_t pid;
    uint32_t depth;
    uint32_t settled[HEAP_TABLE_COUNT]; /* from the last look at this state; else zeros */
};

enum heap_look_part {
    LOOK_STATE,   /* as in wire/heap_copy.h */
    LOOK_SETTLED, /* for the next look */
    /* By rising address. Each is the distance from the last one's start, a size and a site. */
    LOOK_BLOCKS,
};
