/* The typed tables of a snapshot: a process's mappings, its live blocks, and where its modules lay.
 */
#pragma once

#include <stdbool.h>

#include "profile/column.h"

/* These bits are stored in recordings. */
enum mapping_flag {
    MAPPING_DELETED = 1,    /* the file has no name any more */
    MAPPING_HUGETLB = 2,    /* its pages are in no RSS */
    MAPPING_DEVICE = 4,     /* raw frames (VM_PFNMAP or VM_IO), which are in no RSS either */
    MAPPING_NO_RESERVE = 8, /* MAP_NORESERVE */
    MAPPING_GROWS_DOWN = 16,
    MAPPING_NOT_FORKED = 32,  /* a child lacks it, or finds it wiped */
    MAPPING_USER_FAULTS = 64, /* a userfaultfd watches it */
};

struct mapping {
    uint64_t start, end, offset;
    uint64_t device, inode; /* the device as makedev gives it */
    char *name;             /* unescaped, and without " (deleted)"; "" for anonymous memory */
    char *protection;       /* such as "r-xp" */
    uint32_t flags;
    /* Bytes, as smaps has them. Each is METRIC_UNKNOWN where only maps was read. */
    int64_t rss, pss, swap, swap_pss, private_dirty, private_clean, shared_dirty, shared_clean;
    int64_t anonymous, hugetlb;
};

/* An array of struct mapping that owns their strings. */
GArray *mappings_new(void);
void mappings_sort(GArray *mappings);

/* The one that holds an address, of mappings by rising address; else NULL. */
const struct mapping *mappings_find(const GArray *mappings, uint64_t address);

/* Gives a mapping the flags that it had in an earlier list. Returns its entry there, or NULL. */
const struct mapping *mappings_carry_flags(const GArray *earlier, struct mapping *mapping);

/* Memory that is shared and has no file on a disk behind it. */
bool mapping_is_shared_memory(const struct mapping *mapping);

/* Addresses, in whole pages. */
struct page_run {
    uint64_t start, end;
};

/* The index of the first run that ends after an address. */
size_t page_runs_after(const GArray *runs, uint64_t address);

void page_runs_sort(GArray *runs);

struct mapping_table {
    uint32_t image, snapshot;
    uint32_t page_size;
    GArray *mappings; /* by rising address */
    /* The resident pages, as lengths in pages from address 0: a gap, a run, a gap, and so on. */
    struct column resident;
};

/* `runs` holds struct page_run, by rising address. */
struct column page_runs_pack(const GArray *runs, uint32_t page_size);
GArray *page_runs_unpack(const struct column *packed, uint32_t page_size, GError **error);

/* These bits are stored in recordings, and are those of heap_dump. */
enum block_flag {
    BLOCK_MALLOC = 1,
    BLOCK_MMAP = 2,
    BLOCK_FILE = 4, /* with BLOCK_MMAP */
};

/* One value of each column for each live block or range from mmap. */
struct block_table {
    uint32_t image, snapshot, tree;
    struct column starts, nodes; /* each minus that of the block before */
    struct column sizes, flags;
};

/* What to add to the address of a frame in `module` to get the one that the image had. */
struct module_place {
    uint32_t image, module;
    uint64_t bias;
};
