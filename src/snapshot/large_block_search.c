#include "snapshot/large_block_search.h"

#include "machine/remote/process.h"
#include "probe/large_blocks.h"

/* A run takes about 4 bytes. Later ones are not looked at. */
#define MOST_RUN_BYTES (AGENT_LARGEST_REQUEST / 2)
#define MOST_REPLY_BYTES (256 << 20)

struct large_block_search large_block_search_make(int process_fd)
{
    return (struct large_block_search){g_byte_array_new(),
                                       machine_facts(process_machine(process_fd))->page_size, 0};
}

void large_block_search_add(struct large_block_search *search, const struct mapping *mapping,
                            const GArray *resident)
{
    for (size_t i = page_runs_after(resident, mapping->start); i < resident->len; i++) {
        struct page_run run = g_array_index(resident, struct page_run, i);
        if (run.end > mapping->end || search->runs->len > MOST_RUN_BYTES)
            break;
        body_add_number(search->runs, (run.start - search->end) / search->page_size);
        body_add_number(search->runs, (run.end - run.start) / search->page_size);
        body_add_number(search->runs, (mapping->end - run.end) / search->page_size);
        search->end = run.end;
    }
}

static void add_block(void *blocks, uint64_t start, uint64_t size)
{
    g_array_append_val(blocks, ((struct page_run){start, start + size}));
}

static bool keep_piece(void *reply, const struct piece *piece)
{
    return g_byte_array_append(reply, piece->bytes.at, (guint)cursor_left(&piece->bytes));
}

static void ask_agent(int process_fd, const GByteArray *runs, GArray *blocks)
{
    struct link *link = machine_link(process_machine(process_fd));
    g_autoptr(GByteArray) body = g_byte_array_new();
    g_autoptr(GByteArray) reply = g_byte_array_sized_new(1);
    body_add_number(body, (uint64_t)remote_process_pid(process_fd));
    g_byte_array_append(body, runs->data, runs->len);
    if (link_call(link, &(struct call){AGENT_FIND_LARGE_BLOCKS, body, MOST_REPLY_BYTES, keep_piece,
                                       reply}))
        return;
    struct cursor bytes = cursor_over(reply->data, reply->len);
    for (uint64_t end = 0; cursor_left(&bytes);) {
        uint64_t start = cursor_uleb(&bytes), size = cursor_uleb(&bytes);
        if (bytes.failed || start < end || __builtin_add_overflow(start, size, &end)) {
            link_reject(link, "large blocks that are malformed");
            return;
        }
        add_block(blocks, start, size);
    }
}

GArray *large_block_search_finish(struct large_block_search *search, int process_fd)
{
    g_autoptr(GByteArray) runs = g_steal_pointer(&search->runs);
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(struct page_run));
    if (runs->len && process_is_remote(process_fd))
        ask_agent(process_fd, runs, blocks);
    else if (runs->len)
        large_blocks_search(process_fd, cursor_over(runs->data, runs->len), add_block, blocks);
    return blocks;
}
