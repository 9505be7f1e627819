#include "machine/page_frames.h"

#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <unistd.h>

#include "machine/pagemap.h"

/* They stay open for the life of the process. */
static int counts_fd = -1, flags_fd = -1;

static void read_words(int fd, uint64_t first, size_t count, uint64_t *words)
{
    ssize_t size = pread(fd, words, count * sizeof *words, (off_t)(first * sizeof *words));
    size_t known = size < 0 ? 0 : (size_t)size / sizeof *words;
    memset(words + known, 0, (count - known) * sizeof *words);
}

static void *probe_frames(void *unused)
{
    int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return unused;
    uint64_t word = 0; /* on the stack, so its own page is in RAM */
    read_words(fd, (uintptr_t)&word / (uintptr_t)getpagesize(), 1, &word);
    close(fd);
    if (word & PAGEMAP_FRAME) {
        counts_fd = open("/proc/kpagecount", O_RDONLY | O_CLOEXEC);
        flags_fd = open("/proc/kpageflags", O_RDONLY | O_CLOEXEC);
    }
    return unused;
}

bool page_frames_visible(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, probe_frames, NULL);
    if (counts_fd < 0 || flags_fd < 0)
        return false;
    /* A container may have /dev/null mounted over these files. */
    uint64_t word;
    return pread(counts_fd, &word, sizeof word, 0) == sizeof word;
}

bool page_frame_is_zero(uint64_t frame)
{
    static _Thread_local uint64_t last_zero = UINT64_MAX;
    if (frame == last_zero)
        return true;
    uint64_t flags;
    read_words(flags_fd, frame, 1, &flags);
    if (flags >> KPF_ZERO_PAGE & 1)
        last_zero = frame;
    return frame == last_zero;
}

void page_frames_read_counts(uint64_t first, size_t count, uint64_t *counts)
{
    read_words(counts_fd, first, count, counts);
}
