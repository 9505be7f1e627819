#include "probe/large_blocks.h"

#include <fcntl.h>
#include <unistd.h>

/* Pages of a resident run that are looked at for the start of a large block. */
#define MOST_PROBES 256

/* A block with a mapping of its own starts with a word of 0 and its size, with only bit 1 set. */
static uint64_t block_size(int memory_fd, uint64_t address, uint64_t limit)
{
    uint64_t header[2], page = (uint64_t)getpagesize();
    if (pread(memory_fd, header, sizeof header, (off_t)address) != sizeof header || header[0] ||
        header[1] % page != 2 || header[1] - 2 > limit - address)
        return 0;
    return header[1] - 2;
}

void large_blocks_search(int process_fd, struct cursor runs, large_block_visitor *visit,
                         void *context)
{
    int memory_fd = openat(process_fd, "mem", O_RDONLY | O_CLOEXEC);
    if (memory_fd < 0)
        return;
    uint64_t page = (uint64_t)getpagesize();
    for (uint64_t at = 0, end = 0; cursor_left(&runs);) {
        uint64_t start = end + cursor_uleb(&runs) * page;
        end = start + cursor_uleb(&runs) * page;
        uint64_t limit = end + cursor_uleb(&runs) * page;
        at = at > start ? at : start;
        for (int probes = 0; at < end && probes < MOST_PROBES;) {
            uint64_t size = block_size(memory_fd, at, limit);
            if (size)
                visit(context, at, size);
            probes = size ? 0 : probes + 1;
            at += size ?: page;
        }
    }
    close(memory_fd);
}
