#include "probe/heap_gate.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe/heap_reader.h"

/* For a thread that is inside a call, and is preempted, swapping in, or stopped by a debugger. */
#define LONGEST_WAIT (300 * MILLISECOND)
#define LONGEST_QUEUE (60 * SECOND)

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

static void wake(uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static void move_gate(struct heap_gate *gate, uint32_t from, uint32_t to)
{
    gate->held &= __sync_bool_compare_and_swap(&gate->head->gate, from, to);
    wake(&gate->head->gate);
}

void heap_gate_beat(struct heap_gate *gate)
{
    __atomic_add_fetch(&gate->head->heartbeat, 1, __ATOMIC_RELEASE);
}

static bool any_thread_is_busy(int state_fd)
{
    struct heap_scan scan;
    heap_scan_start(&scan, state_fd, HEAP_THREADS, 1, heap_read_count(state_fd, HEAP_THREADS));
    for (const struct heap_thread *threads; (threads = heap_scan_next(&scan));)
        for (uint32_t i = 0; i < scan.count; i++)
            if (threads[i].busy)
                return true;
    return false;
}

void heap_gate_close(struct heap_gate *gate, int state_fd, struct heap_state *head)
{
    *gate = (struct heap_gate){.state_fd = state_fd, .head = head};
    /* The kernel lets go of this lock when a reader dies. */
    for (int64_t deadline = clock_now() + LONGEST_QUEUE; flock(state_fd, LOCK_EX | LOCK_NB) != 0;) {
        if (clock_now() > deadline)
            return;
        usleep(1000);
    }
    gate->held = gate->locked = true;
    heap_gate_beat(gate);
    move_gate(gate, __atomic_load_n(&head->gate, __ATOMIC_SEQ_CST) & ~HEAP_GATE_STOPPED,
              HEAP_GATE_CLOSED);
    /* A thread sets `busy` and reads the gate with no fence between. The nap outlasts its store. */
    int64_t deadline = clock_now() + LONGEST_WAIT;
    do {
        nap();
        heap_gate_beat(gate);
    } while (any_thread_is_busy(state_fd) && clock_now() < deadline);
}

void heap_gate_start_journal(struct heap_gate *gate)
{
    if (!gate->locked)
        return;
    struct heap_state *head = gate->head;
    head->journal_taken = gate->taken = __atomic_load_n(&head->journal_added, __ATOMIC_SEQ_CST);
    head->journal_from = 0;
    head->journal_round++;
    heap_gate_beat(gate);
    move_gate(gate, HEAP_GATE_CLOSED, HEAP_GATE_JOURNAL);
}

/*
 * An entry that is not finished belongs to a thread that has changed nothing yet, and no later
 * entry is about its address. So it is passed over rather than waited for: its thread may be
 * preempted.
 */
void heap_gate_drain(struct heap_gate *gate, bool make_room,
                     void (*take)(void *context, const struct heap_journal_entry *entry),
                     void *context)
{
    if (!gate->held)
        return;
    struct heap_state *head = gate->head;
    heap_gate_beat(gate);
    uint32_t count = __atomic_load_n(&head->journal_added, __ATOMIC_SEQ_CST) - gate->taken;
    for (uint32_t i = 0; i < count && i < HEAP_JOURNAL_ENTRIES; i++) {
        size_t slot = (gate->taken + i) % HEAP_JOURNAL_ENTRIES;
        const struct heap_journal_entry *entry = &head->journal[slot];
        if (gate->seen[slot] ||
            __atomic_load_n(&entry->number, __ATOMIC_ACQUIRE) != gate->taken + i + 1)
            continue;
        gate->seen[slot] = true;
        take(context, &(struct heap_journal_entry){entry->address, entry->size, entry->site, 0});
    }
    if (!make_room || !gate->seen[gate->taken % HEAP_JOURNAL_ENTRIES])
        return;
    while (gate->seen[gate->taken % HEAP_JOURNAL_ENTRIES])
        gate->seen[gate->taken++ % HEAP_JOURNAL_ENTRIES] = false;
    __atomic_store_n(&head->journal_taken, gate->taken, __ATOMIC_RELEASE);
    wake(&head->journal_taken);
}

void heap_gate_advance(struct heap_gate *gate, uint64_t address)
{
    if (gate->held)
        __atomic_store_n(&gate->head->journal_from, address, __ATOMIC_RELEASE);
}

bool heap_gate_open(struct heap_gate *gate)
{
    if (!gate->locked)
        return false;
    uint32_t before = heap_gate_rest(gate->head);
    wake(&gate->head->gate);
    wake(&gate->head->journal_taken);
    flock(gate->state_fd, LOCK_UN);
    bool has_held = gate->held && before == HEAP_GATE_JOURNAL;
    gate->locked = gate->held = false;
    return has_held;
}
