#include "target/heap/gate.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "target/heap/blocks.h"

#define CALLS_BETWEEN_CHECKS 4096
#define CALLS_BETWEEN_REAPS 256

static uint32_t last_heartbeat;
static int64_t last_heard;

/* Opens the gate if the reader has shown no life for too long. The reader notices that. */
static void check_on_reader(void)
{
    struct timespec time;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1000000;
    uint32_t heartbeat = acquire(state->heartbeat);
    if (heartbeat != acquire(last_heartbeat)) {
        publish(last_heard, now);
        publish(last_heartbeat, heartbeat);
    } else if (now - acquire(last_heard) > HEAP_GATE_PATIENCE_MS) {
        heap_gate_rest(state);
    }
}

bool gate_reap_copy(void)
{
    int saved_errno = errno, pid = acquire(state->copy_pid);
    bool is_gone = pid <= 0 || syscall(SYS_wait4, pid, NULL, __WCLONE | WNOHANG, NULL) != 0;
    errno = saved_errno;
    if (is_gone && __sync_bool_compare_and_swap(&state->copy_pid, pid, 0))
        __sync_bool_compare_and_swap(&state->gate, HEAP_GATE_WATCH, HEAP_GATE_OPEN);
    return is_gone;
}

static void wait_for_change(uint32_t *word, uint32_t value, long nanoseconds)
{
    int saved_errno = errno;
    check_on_reader();
    syscall(SYS_futex, word, FUTEX_WAIT, value, &(struct timespec){.tv_nsec = nanoseconds}, NULL,
            0);
    errno = saved_errno;
}

__attribute__((noinline)) bool gate_wait(uint32_t *busy, uint32_t *calls)
{
    uint32_t gate;
    while ((gate = acquire(state->gate)) == HEAP_GATE_CLOSED) {
        publish(*busy, 0);
        wait_for_change(&state->gate, gate, 20L * 1000 * 1000);
        __atomic_store_n(busy, 1, __ATOMIC_SEQ_CST);
    }
    if (++*calls % CALLS_BETWEEN_REAPS == 0)
        gate_reap_copy();
    if (gate == HEAP_GATE_JOURNAL && *calls % CALLS_BETWEEN_CHECKS == 0)
        check_on_reader();
    return !acquire(tracking_stopped);
}

static bool is_news(struct journal_filter *filter, uintptr_t address)
{
    uint32_t round = acquire(state->journal_round);
    if (filter->round != round) {
        memset(filter, 0, sizeof *filter);
        filter->round = round;
    }
    uintptr_t *known =
        &filter->addresses[scramble(address) % (sizeof filter->addresses / sizeof address)];
    bool news = *known != address;
    *known = address;
    return news;
}

__attribute__((noinline)) void journal_add(struct journal_filter *filter, uintptr_t address)
{
    if (acquire(state->gate) != HEAP_GATE_JOURNAL || address < acquire(state->journal_from) ||
        !is_news(filter, address))
        return;
    struct block block = {0};
    blocks_look_up(address, &block, false);
    uint32_t number = __atomic_fetch_add(&state->journal_added, 1, __ATOMIC_SEQ_CST), taken;
    while ((int32_t)(number - (taken = acquire(state->journal_taken))) >= HEAP_JOURNAL_ENTRIES) {
        if (acquire(state->gate) != HEAP_GATE_JOURNAL)
            return;
        wait_for_change(&state->journal_taken, taken, 1000L * 1000);
    }
    struct heap_journal_entry *entry = &state->journal[number % HEAP_JOURNAL_ENTRIES];
    entry->address = address;
    entry->size = block.size;
    entry->site = block.site;
    __atomic_store_n(&entry->number, number + 1, __ATOMIC_SEQ_CST);
}
