#include "probe/page_frames.h"

#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "probe/pagemap.h"

/* They stay open for the life of the process. */
static int counts_fd = -1, flags_fd = -1;

static void read_words(int fd, uint64_t first, size_t count, uint64_t *words)
{
    ssize_t size = pread(fd, words, count * sizeof *words, (off_t)(first * sizeof *words));
    size_t known = size < 0 ? 0 : (size_t)size / sizeof *words;
    memset(words + known, 0, (count - known) * sizeof *words);
}

uint64_t page_frame_at(uintptr_t address)
{
    int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    uint64_t word;
    read_words(fd, address / (uintptr_t)getpagesize(), 1, &word);
    close(fd);
    return word & PAGEMAP_PRESENT ? word & PAGEMAP_FRAME : 0;
}

static void probe_frames(void)
{
    volatile char touched = 0;
    if (page_frame_at((uintptr_t)&touched)) {
        counts_fd = open("/proc/kpagecount", O_RDONLY | O_CLOEXEC);
        flags_fd = open("/proc/kpageflags", O_RDONLY | O_CLOEXEC);
    }
}

bool page_frames_visible(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe_frames);
    if (counts_fd < 0 || flags_fd < 0)
        return false;
    /* A container may have /dev/null mounted over these files. */
    uint64_t word;
    return pread(counts_fd, &word, sizeof word, 0) == sizeof word;
}

void page_frames_find_zeros(uint64_t first, size_t count, uint64_t *are_zero)
{
    read_words(flags_fd, first, count, are_zero);
    for (size_t i = 0; i < count; i++)
        are_zero[i] = are_zero[i] >> KPF_ZERO_PAGE & 1;
}

bool page_frame_is_zero(uint64_t frame)
{
    static _Thread_local uint64_t last_zero = UINT64_MAX;
    if (frame == last_zero)
        return true;
    uint64_t is_zero;
    page_frames_find_zeros(frame, 1, &is_zero);
    if (is_zero)
        last_zero = frame;
    return frame == last_zero;
}

void page_frames_read_counts(uint64_t first, size_t count, uint64_t *counts)
{
    read_words(counts_fd, first, count, counts);
}
