/*
 * Huge pages for a memory file. Tables that are read at random spend most of their time on TLB
 * misses without them. Few systems give them to shared memory on a fault, but MADV_COLLAPSE
 * (Linux 6.1) does.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define ADVICE_COLLAPSE 25

static inline uintptr_t huge_page_after(uintptr_t address)
{
    return (address + HUGE_PAGE - 1) & -HUGE_PAGE;
}

/* Allocates and maps one. Both its address and its offset in the file must be aligned. */
static inline bool huge_page_fill(void *start)
{
    /* The kernel collapses only a range that has a page. */
    return syscall(SYS_madvise, start, 1, MADV_POPULATE_READ) == 0 &&
           syscall(SYS_madvise, start, HUGE_PAGE, ADVICE_COLLAPSE) == 0;
}
