/* The two ways to read /proc/PID/pagemap: a word for each page, or runs of pages of one kind. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGEMAP_FRAME ((UINT64_C(1) << 55) - 1) /* or swap slot; 0 without CAP_SYS_ADMIN */
#define PAGEMAP_SOLE (UINT64_C(1) << 56)        /* mapped once on the whole machine */
#define PAGEMAP_GUARD (UINT64_C(1) << 58)       /* comes with PAGEMAP_SWAPPED, and is no page */
#define PAGEMAP_FILE (UINT64_C(1) << 61)        /* of a file or of shared memory */
#define PAGEMAP_SWAPPED (UINT64_C(1) << 62)
#define PAGEMAP_PRESENT (UINT64_C(1) << 63)

#define PAGEMAP_KERNEL_HALF (UINT64_C(1) << 63) /* holds [vsyscall], which pagemap refuses */
#define PAGEMAP_BATCH 4096

static inline bool pagemap_is_swapped(uint64_t word)
{
    return (word & (PAGEMAP_SWAPPED | PAGEMAP_GUARD)) == PAGEMAP_SWAPPED;
}

/*
 * Of a present page. The zero page looks like anonymous memory that is shared since a fork, and the
 * huge zero page like a file's page in a mapping that has no file.
 */
static inline bool pagemap_may_be_zero(uint64_t word, bool has_file)
{
    return !(word & PAGEMAP_SOLE) && (!(word & PAGEMAP_FILE) || !has_file);
}

/* The bits that matter. The frame of a page that is mapped once does not. */
static inline uint64_t pagemap_essence(uint64_t word)
{
    uint64_t flags =
        PAGEMAP_PRESENT | PAGEMAP_SWAPPED | PAGEMAP_GUARD | PAGEMAP_FILE | PAGEMAP_SOLE;
    return word & (word & PAGEMAP_SOLE ? flags : flags | PAGEMAP_FRAME);
}

/* How many words from the first have its essence, but for frames that count up. */
static inline size_t pagemap_count_alike(const uint64_t *words, size_t count)
{
    uint64_t word = pagemap_essence(*words), step = (word & PAGEMAP_FRAME) != 0;
    size_t alike = 1;
    while (alike < count && pagemap_essence(words[alike]) == (word += step))
        alike++;
    return alike;
}

/* Memory that was only read has one frame over and over, where other memory rarely has. */
static inline bool pagemap_repeats_frame(const uint64_t *words, size_t count)
{
    uint64_t word = pagemap_essence(*words);
    return count > 1 && word & PAGEMAP_PRESENT && word & PAGEMAP_FRAME &&
           word == pagemap_essence(words[1]);
}

/* False once the process has exited or called exec: all that was read may then be cut short. */
bool pagemap_is_alive(int fd);

/* Whether this kernel has PAGEMAP_SCAN. */
bool pagemap_can_scan(void);

/* The two below return 0 or an errno, which is ESRCH if the process is gone. */

typedef void pagemap_run_visitor(void *context, uint64_t start, uint64_t end, bool swapped);

/* Runs may cross mappings. The zero page and guard pages are left out. Needs pagemap_can_scan(). */
int pagemap_scan_runs(int fd, uint64_t start, uint64_t end, pagemap_run_visitor *visit,
                      void *context);

/* Gets the words of `count` pages from `address`, and returns whether to go on. */
typedef bool pagemap_visitor(void *context, uint64_t address, const uint64_t *words, size_t count);

/* Visits a range in batches, by rising address. Stretches without pages may be left out. */
int pagemap_read_words(int fd, uint64_t start, uint64_t end, pagemap_visitor *visit, void *context);
