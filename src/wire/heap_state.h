/*
 * wire/ holds the layouts that proclens shares with its code in other processes. They have offsets
 * for pointers, and a version.
 *
 * The heap state of one process image is a sparse memory file that the recorder makes and the heap
 * library fills. Its tables only grow, and an entry that is all zero is not written yet, so the
 * state can be read at any moment, and after a kill at any instruction. A reader trusts none of it.
 */
#pragma once

#include <stdint.h>

#define HEAP_STATE_MAGIC 0x70616568736e656cULL /* "lensheap" */
#define HEAP_STATE_VERSION 3

/* A place in the state, in lines from its start. 0 is none. */
typedef uint32_t heap_place;
#define HEAP_LINE 64
#define HEAP_STATE_LARGEST ((uint64_t)HEAP_LINE << 32)

/* A table is a list of segments of one size. Entry 0 of each table is unused. */
#define HEAP_SEGMENT ((uint32_t)256 << 10)
#define HEAP_MOST_SEGMENTS 16384

enum heap_table {
    HEAP_MODULES,
    HEAP_LOCATIONS,
    HEAP_NODES,
    HEAP_SITES,
    HEAP_THREADS,
    HEAP_REGIONS,
    HEAP_RANGES,
    HEAP_SAMPLES,
    HEAP_NAMES,
    HEAP_MARKS,
    HEAP_MARKED,
    HEAP_TABLE_COUNT,
};

/* An executable or library, for as long as it is loaded at one address. */
struct heap_module {
    uint64_t bias, start;
    uint32_t token; /* the recorder's own name for the file; children inherit it */
    uint8_t role;   /* enum heap_module_role */
    uint8_t unloaded;
    uint8_t build_id_size;
    uint8_t build_id[41];
    char path[448]; /* as the loader has it, perhaps cut short; "" for the executable */
};

enum heap_module_role {
    HEAP_MODULE_LIBRARY,
    HEAP_MODULE_EXECUTABLE,
    HEAP_MODULE_OURS,
};

/* An address in a call stack, inside the instruction. */
struct heap_location {
    uint64_t address;
    uint32_t module;      /* 0 for code that is in no file */
    uint32_t is_replaced; /* the recorder has learnt that other generated code is there now */
};

/* The `module` of a location that stands for a pool. Its `address` is the index of the name. */
#define HEAP_POOL_MODULE UINT32_MAX

/* Later generated code shares one location, whose address is 0. */
#define HEAP_MOST_GENERATED 250000

/* Location 1 stands for the missing outer part of a stack, and node 1 has it. Node 0 is the root.
 */
#define HEAP_CUT 1

enum heap_leaf {
    HEAP_NO_LEAF,
    HEAP_LEAF_MALLOC,
    HEAP_LEAF_MMAP,
    HEAP_LEAF_POOL,
};

struct heap_node {
    uint32_t parent; /* lower than the node's own index */
    uint32_t key;    /* location << 2 | enum heap_leaf */
};

/*
 * What one thread did with the blocks of one call stack. It may free those of others, so only the
 * sum over a node's sites has a meaning.
 */
struct heap_site {
    int64_t live, live_count;
    /* `live` as it was when the peak rose to `peak_seen`. After a later peak, `live` is the figure.
     */
    int64_t live_at_peak, peak_seen;
    int64_t allocated, allocations, temporary;
    uint32_t node;
    uint32_t leaf; /* enum heap_leaf */
};

/* Class 0 is for sizes up to 8, and each next one reaches twice as far. */
#define HEAP_SIZE_CLASSES 62

struct heap_thread {
    uint32_t busy; /* inside a call that may change the state */
    uint32_t unused[7];
    struct {
        int64_t allocations, allocated;
    } sizes[HEAP_SIZE_CLASSES];
};

/*
 * Live blocks are found by their address: region, then page, then a slot in one of the page's
 * tiers. A tier takes blocks that are at least as far apart as its slots, so no two ever want the
 * same slot, and threads need no lock. The numbers are those of the format, not the kernel's page
 * size.
 */
#define HEAP_PAGE_BITS 12
#define HEAP_REGION_BITS 26

enum heap_tier {
    HEAP_TIER_SMALL,  /* under 128 bytes and 32 apart: heap_small_block */
    HEAP_TIER_MEDIUM, /* under 1,024 bytes: struct heap_block */
    HEAP_TIER_LARGE,  /* struct heap_large_block */
    HEAP_TIER_DENSE,  /* under 128 bytes, but no fit for the small tier: struct heap_block */
    HEAP_TIER_COUNT,
};

/* log2 of the addresses that a slot covers, and its size, in the order of the tiers. */
static const struct heap_tier_shape {
    uint8_t span_bits, slot_size;
} heap_tier_shapes[HEAP_TIER_COUNT] = {{5, 4}, {7, 8}, {10, 16}, {3, 8}};

struct heap_region {
    uint64_t number;  /* its first address >> HEAP_REGION_BITS */
    heap_place pages; /* one segment of struct heap_page */
    uint32_t unused;
};

struct heap_page {
    heap_place slots[HEAP_TIER_COUNT];
};

/* site << 9 | size << 2 | bits 3 and 4 of the address. In all tiers, site 0 is an empty slot. */
typedef uint32_t heap_small_block;
#define HEAP_SMALL_SITES ((uint32_t)1 << 23)

static inline uint32_t heap_small_site(heap_small_block slot)
{
    return slot >> 9;
}

static inline uint32_t heap_small_size(heap_small_block slot)
{
    return slot >> 2 & 127;
}

struct heap_block {
    uint32_t site;
    uint16_t offset; /* in the page */
    uint16_t size;
};

struct heap_large_block {
    uint32_t site;
    uint32_t offset;
    uint64_t size;
};

/* Addresses from mmap. An entry whose `end` is 0 is free. */
struct heap_range {
    uint64_t start, end;
    uint32_t site;        /* 0 for a region of the allocator */
    uint32_t ticket;      /* the library's own, as are the next */
    uint32_t children[2]; /* lower and higher addresses */
};

/* With sampling, the live blocks that were chosen are here, and the tiers stay empty. */
struct heap_sample {
    uint64_t address; /* 0 in a free entry */
    uint64_t size;
    int64_t bytes; /* what it stands for */
    uint32_t count;
    uint32_t site;
};

/* The mean distance between samples. `count` has room for the weight of one byte. */
#define HEAP_MOST_SAMPLE_BYTES ((int64_t)1 << 30)

/* Of a pool or a mark, perhaps cut short. */
struct heap_name {
    char text[64];
};

#define HEAP_MOST_MARKS 100

struct heap_mark {
    int64_t time; /* on the monotonic clock */
    uint32_t name;
    uint32_t first, end; /* in HEAP_MARKED */
    uint32_t unused[3];
};

/* A site that had live blocks at a mark. */
struct heap_marked {
    int64_t live, live_count;
    uint32_t node, leaf;
    uint32_t unused[2];
};

static const uint32_t heap_entry_sizes[HEAP_TABLE_COUNT] = {
    [HEAP_MODULES] = sizeof(struct heap_module), [HEAP_LOCATIONS] = sizeof(struct heap_location),
    [HEAP_NODES] = sizeof(struct heap_node),     [HEAP_SITES] = sizeof(struct heap_site),
    [HEAP_THREADS] = sizeof(struct heap_thread), [HEAP_REGIONS] = sizeof(struct heap_region),
    [HEAP_RANGES] = sizeof(struct heap_range),   [HEAP_SAMPLES] = sizeof(struct heap_sample),
    [HEAP_NAMES] = sizeof(struct heap_name),     [HEAP_MARKS] = sizeof(struct heap_mark),
    [HEAP_MARKED] = sizeof(struct heap_marked),
};

/* Threads add their changes to `live` late, so only with one thread is `peak` exact. */
union heap_level {
    struct {
        int64_t live, peak;
    };
    __int128 both;
};

/*
 * A reader holds the heap still by closing the gate, at which allocator calls then wait. It copies
 * what is small, and starts the journal: calls go on, but first note what was at each address that
 * they change. So it can go through the live blocks at leisure. If the heartbeat stops for
 * HEAP_GATE_PATIENCE_MS, the program opens the gate itself.
 */
enum {
    HEAP_GATE_OPEN = 0,
    HEAP_GATE_CLOSED = 1,
    HEAP_GATE_JOURNAL = 2,
    HEAP_GATE_WATCH = 3,   /* open, but the library sees to `copy_pid` now and then */
    HEAP_GATE_STOPPED = 4, /* a bit that the library sets when it gives its address space back */
};

#define HEAP_GATE_PATIENCE_MS 1000
#define HEAP_JOURNAL_ENTRIES 8192

struct heap_journal_entry {
    uint64_t address, size;
    uint32_t site;   /* 0 if there was no block */
    uint32_t number; /* from 1; written last */
};

/* For a leak scan, a thread that is about to exit or exec rings the doorbell and waits. */
enum heap_ending_step {
    HEAP_RUNNING,
    HEAP_ENDING,
    HEAP_SCAN_ASKED,
    HEAP_SCAN_QUEUED,
    HEAP_SCANNED,
    HEAP_SCAN_GIVEN_UP,
};

struct heap_ending {
    uint32_t step;  /* a futex */
    uint32_t heard; /* rises at each ring, unless the recorder is stopped */
    int32_t pid;    /* as the process knows it */
    uint64_t stack; /* the thread's registers and frames lie from here on */
    uint64_t thread_pointer;
};

#define HEAP_MOST_OWN_RANGES 256

struct heap_state {
    /* Written by the recorder. */
    uint64_t magic;
    uint32_t version;
    uint32_t modules_known; /* a futex: the modules below this index have their token */
    uint64_t capacity;      /* the file's size */
    int32_t recorder_pid;
    uint32_t replacements; /* rises after it has set `is_replaced` in some locations */
    uint64_t sample_bytes; /* 0 to record every allocation */
    uint64_t sample_seed;

    uint64_t used;
    uint64_t lost_calls;
    int32_t lost_errno;       /* why the state could not grow */
    uint64_t inherited_break; /* after a fork or an attach: where the heap ended then */

    _Alignas(2 * HEAP_LINE) uint32_t gate; /* a futex */
    uint32_t journal_round;
    /* A leak scan's copy of the process. If the scanner dies, only the library can reap it. */
    int32_t copy_pid;
    _Alignas(2 * HEAP_LINE) uint32_t heartbeat;
    uint32_t journal_taken; /* a futex */
    uint64_t journal_from;  /* lower addresses need no entry */
    _Alignas(2 * HEAP_LINE) uint32_t journal_added;

    _Alignas(2 * HEAP_LINE) union heap_level level;
    _Alignas(2 * HEAP_LINE) uint32_t last[HEAP_TABLE_COUNT]; /* each table's highest index */
    int64_t pool_peak;                                       /* of all pools together */
    uint64_t marks_dropped;
    struct heap_ending ending;
    uint32_t uses_slack; /* it calls malloc_usable_size, so it may write past a block's size */
    uint32_t own_range_count;
    struct heap_own_range {
        uint64_t start, end;
    } own_ranges[HEAP_MOST_OWN_RANGES]; /* the library's private memory */
    struct heap_journal_entry journal[HEAP_JOURNAL_ENTRIES];
    _Alignas(2 * HEAP_LINE) heap_place segments[HEAP_MOST_SEGMENTS][HEAP_TABLE_COUNT];
};

/* Ends a hold, and returns what the gate was. */
static inline uint32_t heap_gate_rest(struct heap_state *head)
{
    /* The bits of a watch cover those of a hold. */
    return __atomic_load_n(&head->copy_pid, __ATOMIC_SEQ_CST)
               ? __atomic_fetch_or(&head->gate, HEAP_GATE_WATCH, __ATOMIC_SEQ_CST)
               : __atomic_fetch_and(&head->gate, HEAP_GATE_STOPPED, __ATOMIC_SEQ_CST);
}
