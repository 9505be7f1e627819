#include "heap/remote_look.h"

#include <errno.h>

#include "machine/remote/process.h"

/* About 400 million blocks. */
#define MOST_BYTES ((uint64_t)2 << 30)
#define BATCH 512

struct reply {
    struct remote_look *look;
    struct readout *readout; /* or NULL */
};

static bool take_piece(void *context, const struct piece *piece)
{
    const struct reply *reply = context;
    struct remote_look *look = reply->look;
    size_t size = cursor_left(&piece->bytes);
    if (piece->item)
        return reply->readout && readout_add(reply->readout, piece);
    switch (piece->part) {
    case LOOK_STATE:
        return state_copy_add(look->copy, piece->bytes);
    case LOOK_SETTLED:
        return size == sizeof look->asked.settled &&
               memcpy(look->asked.settled, piece->bytes.at, size);
    case LOOK_BLOCKS:
        return look->blocks && g_byte_array_append(look->blocks, piece->bytes.at, (guint)size);
    default:
        return false;
    }
}

static int ask(struct reply reply, struct link *link, const char *const *readings)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    g_byte_array_append(body, (const guint8 *)&reply.look->asked, sizeof reply.look->asked);
    for (size_t i = 0; readings && readings[i]; i++)
        body_add_string(body, readings[i]);
    return link_call(link,
                     &(struct call){AGENT_LOOK_AT_HEAP, body, MOST_BYTES, take_piece, &reply});
}

struct remote_look *remote_look_new(int process_fd, const struct mapping *state)
{
    struct remote_look *look = g_new(struct remote_look, 1);
    *look = (struct remote_look){
        .copy = state_copy_new(),
        .asked = {state->start, state->end, state->device, state->inode,
                  .pid = remote_process_pid(process_fd), .depth = LOOK_AT_STACKS},
    };
    struct link *link = machine_link(process_machine(process_fd));
    int cause = look->copy ? ask((struct reply){look, NULL}, link, NULL) : ENOMEM;
    if (cause)
        g_clear_pointer(&look, remote_look_free);
    errno = cause;
    return look;
}

void remote_look_free(struct remote_look *look)
{
    g_clear_pointer(&look->copy, state_copy_free);
    g_clear_pointer(&look->blocks, g_byte_array_unref);
    g_free(look);
}

int remote_look_take(struct remote_look *look, int process_fd, bool pause, uint64_t resident,
                     const char *const *readings)
{
    struct machine *machine = process_machine(process_fd);
    look->asked.pid = remote_process_pid(process_fd);
    look->asked.depth = pause ? LOOK_WHILE_HELD : LOOK_WHILE_RUNNING;
    look->asked.resident = resident;
    g_clear_pointer(&look->blocks, g_byte_array_unref);
    look->blocks = g_byte_array_sized_new(BATCH);
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    struct readout *readout = readout_new(g_array_append_val(pids, look->asked.pid), readings);
    int cause = ask((struct reply){look, readout}, machine_link(machine), readings);
    readout_finish(readout, machine_link(machine), cause);
    struct machine *moment = machine_with_readout(machine, readout);
    int fd = machine_open_process(moment, look->asked.pid);
    machine_free(moment);
    errno = cause ?: ESRCH;
    return fd;
}

bool remote_look_walk(struct remote_look *look, block_visitor *visit, void *context)
{
    g_autoptr(GByteArray) blocks = g_steal_pointer(&look->blocks);
    struct cursor bytes = cursor_over(blocks->data, blocks->len);
    struct live_block batch[BATCH];
    for (uint64_t start = 0; cursor_left(&bytes);) {
        size_t count = 0;
        while (count < BATCH && cursor_left(&bytes)) {
            uint64_t distance = cursor_uleb(&bytes), size = cursor_uleb(&bytes);
            uint64_t site = cursor_uleb(&bytes);
            if (bytes.failed || distance > INT64_MAX - start)
                return false;
            batch[count++] = (struct live_block){start += distance, size, MIN(site, UINT32_MAX)};
        }
        visit(context, batch, count);
    }
    return true;
}
