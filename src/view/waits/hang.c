#include "view/waits/hang.h"

/* Holders are read one by one while the program runs, so brief waits can seem to form a cycle. */
#define SHORTEST_DEADLOCK 100000000
#define SHORTEST_HANG 1000000000

static bool has_waited(const struct thread_row *row, int64_t least)
{
    return row->stack && row->life->waited >= MIN(least, row->recording->duration / 2);
}

static void deadlock_free(void *item)
{
    g_ptr_array_unref(((struct deadlock *)item)->threads);
    g_free(item);
}

static void add_deadlock(GPtrArray *deadlocks, struct thread_row *first, bool is_cycle)
{
    struct deadlock deadlock = {g_ptr_array_new(), is_cycle};
    g_ptr_array_add(deadlock.threads, first);
    for (struct thread_row *row = first->holder; is_cycle && row != first; row = row->holder)
        g_ptr_array_add(deadlock.threads, row);
    g_ptr_array_add(deadlocks, g_memdup2(&deadlock, sizeof deadlock));
}

/* A thread has one holder at most, so a walk that meets a thread again has found its one cycle. */
static void add_cycles(GPtrArray *deadlocks, const GPtrArray *rows)
{
    g_autoptr(GHashTable) walk_of = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < rows->len; i++) {
        struct thread_row *start = rows->pdata[i], *row = start;
        if (g_hash_table_contains(walk_of, start))
            continue;
        for (; row && has_waited(row, SHORTEST_DEADLOCK) && !g_hash_table_contains(walk_of, row);
             row = row->holder)
            g_hash_table_insert(walk_of, row, start);
        if (row && g_hash_table_lookup(walk_of, row) == start)
            add_deadlock(deadlocks, row, true);
    }
}

GPtrArray *deadlocks_find(const struct thread_list *list)
{
    GPtrArray *deadlocks = g_ptr_array_new_with_free_func(deadlock_free);
    add_cycles(deadlocks, list->rows);
    for (size_t i = 0; i < list->rows->len; i++) {
        struct thread_row *row = list->rows->pdata[i];
        if (has_waited(row, SHORTEST_DEADLOCK) && row->holder_is_gone)
            add_deadlock(deadlocks, row, false);
    }
    return deadlocks;
}

/* One that ended in no wait was running then, unless its life was too short for that. */
static bool may_have_gone_on(const struct thread_row *row)
{
    if (row->stack)
        return !has_waited(row, SHORTEST_HANG);
    return thread_row_life(row) >= row->recording->duration / 2;
}

bool threads_are_stuck(const struct thread_list *list, bool is_busy)
{
    bool some_wait = false, some_go_on = false;
    for (size_t i = 0; i < list->rows->len; i++) {
        const struct thread_row *row = list->rows->pdata[i];
        bool waits = has_waited(row, SHORTEST_HANG);
        if (waits && !is_busy && row->stack->verdict.purpose == WAIT_HELD_UP)
            return true;
        /* A command that succeeded may have left idle threads behind, but it did not hang. */
        some_wait |= waits && row->recording->wait_status != 0;
        some_go_on |= may_have_gone_on(row);
    }
    return some_wait && !some_go_on;
}
