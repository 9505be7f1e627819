#include "wire/heap_look.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe/block_walk.h"
#include "probe/heap_state_file.h"
#include "probe/processes.h"
#include "probe/state_search.h"
#include "target/agent/backlog.h"
#include "target/agent/heap_state.h"
#include "target/agent/subject.h"

/* The backlog and the program's changes each get this much, and this share of its memory. */
#define LEAST_ROOM (512 << 10)
#define ROOM_SHARE 300

/* When both are full, the program waits for the link. After this long in all, it is let go. */
#define LONGEST_DELAY (500 * MILLISECOND)

struct look {
    struct look *next;
    struct heap_look asked;
    const char *readings[AGENT_MOST_READINGS];
    size_t reading_count;
    uint32_t call;
    int state_fd;
    struct heap_sent sent;
    struct stream stream;

    struct heap_gate gate;
    struct block_walk *walk;
    bool is_walking;
    uint64_t last_start;
    int64_t delay, last_delayed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct look *looks;

static void open_all_gates(void)
{
    pthread_mutex_lock(&lock);
    for (struct look *look = looks; look; look = look->next)
        heap_gate_open(&look->gate);
}

static void enlist(struct look *look)
{
    agent_at_end(open_all_gates);
    pthread_mutex_lock(&lock);
    look->next = looks;
    looks = look;
    pthread_mutex_unlock(&lock);
}

static void strike_off(struct look *look)
{
    pthread_mutex_lock(&lock);
    struct look **link = &looks;
    while (*link != look)
        link = &(*link)->next;
    *link = look->next;
    pthread_mutex_unlock(&lock);
}

static void wait_for_link(void *context)
{
    struct look *look = context;
    if (!look->gate.held)
        return;
    heap_gate_beat(&look->gate);
    bool delays = !look->is_walking || !block_walk_keep_up(look->walk);
    int64_t now = clock_now();
    look->delay += delays && look->last_delayed ? now - look->last_delayed : 0;
    look->last_delayed = delays ? now : 0;
    if (look->delay > LONGEST_DELAY)
        heap_gate_open(&look->gate);
}

static void send_tables(struct look *look, unsigned tables)
{
    stream_begin(&look->stream, look->call, 0, LOOK_STATE);
    heap_state_send(&look->stream, look->state_fd, tables, &look->sent);
    stream_finish(&look->stream, 0);
}

static void send_blocks(void *context, const struct live_block *blocks, size_t count)
{
    struct look *look = context;
    for (size_t i = 0; i < count; i++) {
        stream_add_number(&look->stream, blocks[i].start - look->last_start);
        stream_add_number(&look->stream, blocks[i].size);
        stream_add_number(&look->stream, blocks[i].site);
        look->last_start = blocks[i].start;
    }
    look->last_delayed = 0;
}

static void hold_and_walk(struct look *look, struct heap_state *head)
{
    enlist(look);
    if (look->asked.depth == LOOK_WHILE_HELD)
        heap_gate_close(&look->gate, look->state_fd, head);
    send_tables(look, HEAP_COPY_STACKS | HEAP_COPY_TOTALS | HEAP_COPY_PLACES);
    if (look->gate.held)
        heap_gate_beat(&look->gate);
    subject_read(look->call, look->asked.pid, look->readings, look->reading_count, NULL);
    heap_gate_start_journal(&look->gate);

    look->is_walking = true;
    stream_begin(&look->stream, look->call, 0, LOOK_BLOCKS);
    block_walk_run(look->walk, send_blocks, look);
    heap_gate_open(&look->gate);
    strike_off(look);
    stream_finish(&look->stream, 0);
}

static int send_moment(struct look *look)
{
    size_t room = LEAST_ROOM + look->asked.resident / ROOM_SHARE;
    struct heap_state *head = heap_head_map(look->state_fd);
    if (!head)
        return ENOMEM;
    look->walk = block_walk_new(look->state_fd, &look->gate, room);
    struct backlog *backlog = look->walk ? backlog_start(room, wait_for_link, look) : NULL;
    int error = backlog ? 0 : ENOMEM;
    if (backlog) {
        hold_and_walk(look, head);
        backlog_finish(backlog);
    }
    block_walk_free(look->walk);
    heap_head_unmap(head);
    return error;
}

static int open_state(struct look *look)
{
    const struct heap_look *asked = &look->asked;
    int process_fd = process_open(asked->pid);
    if (process_fd < 0)
        return ESRCH;
    look->state_fd =
        state_search(process_fd, &(struct mapped_place){asked->start, asked->end, asked->device,
                                                        asked->inode, ""});
    int error = look->state_fd < 0 ? errno : 0;
    close(process_fd);
    return error;
}

int handle_look_at_heap(struct request *request)
{
    struct look look = {.call = request->call};
    const uint8_t *asked = cursor_take(&request->body, sizeof look.asked);
    if (!asked)
        return EINVAL;
    memcpy(&look.asked, asked, sizeof look.asked);
    memcpy(look.sent.settled, look.asked.settled, sizeof look.sent.settled);
    while (cursor_left(&request->body) && look.reading_count < AGENT_MOST_READINGS)
        look.readings[look.reading_count++] = cursor_string(&request->body);
    int error = open_state(&look);
    if (error)
        return error;
    /* Most stacks are on their way before the program waits. */
    send_tables(&look, HEAP_COPY_STACKS);
    error = look.asked.depth == LOOK_AT_STACKS ? 0 : send_moment(&look);
    piece_send((struct agent_header){sizeof look.sent.settled, look.call, 0, LOOK_SETTLED, 0},
               look.sent.settled);
    close(look.state_fd);
    return error;
}
