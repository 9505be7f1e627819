/* Decodes the runs of WAY_WORDS and WAY_RUNS. */
#pragma once

#include "base/cursor.h"
#include "probe/pagemap.h"
#include "wire/agent.h"

/* Pages whose words are the same, but for a frame that counts up unless it is 0. */
struct remote_run {
    uint64_t page, count, word;
};

struct run_reader {
    struct cursor bytes;
    uint32_t page_size;
    uint64_t next_page, next_frame;
};

/* False at the end, and where `bytes` has failed. No address has more than 57 bits. */
static inline bool run_reader_next(struct run_reader *reader, struct remote_run *run)
{
    struct cursor *bytes = &reader->bytes;
    if (!cursor_left(bytes))
        return false;
    uint64_t left = (UINT64_C(1) << 57) / reader->page_size - reader->next_page;
    uint64_t gap = cursor_uleb(bytes), count = cursor_uleb(bytes), flags = cursor_uleb(bytes);
    uint64_t frame = 0;
    if (flags & 1) {
        uint64_t zigzag = cursor_uleb(bytes);
        frame = reader->next_frame + (zigzag >> 1 ^ -(zigzag & 1));
        reader->next_frame = frame + count;
    }
    if (!count || gap >= left || count >= left - gap || frame > PAGEMAP_FRAME - count)
        cursor_fail(bytes);
    *run = (struct remote_run){reader->next_page + gap, count,
                               (flags & ~UINT64_C(1)) << AGENT_FLAGS_SHIFT | frame};
    reader->next_page += gap + count;
    return !bytes->failed;
}
