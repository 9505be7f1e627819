/*
 * Borrows a halted thread, to make system calls and to call the heap library. Whatever it runs
 * returns into rt_sigreturn, above a signal frame with all its state. So if proclens dies at any
 * moment, the thread puts itself back.
 */
#pragma once

#include <glib.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"

/* Instructions that every libc has. */
struct gadgets {
    uint64_t call_and_return, signal_return;
};

/* Searches the code from `start` to `end`. */
gboolean gadgets_find(int memory_fd, uint64_t start, uint64_t end, struct gadgets *gadgets);

struct loan;

/* `text` is short, and is put on the thread's stack. */
struct loan *loan_new(int tid, int memory_fd, struct gadgets gadgets, const char *text,
                      GError **error);
/* The thread is halted again, as it was. */
void loan_free(struct loan *loan);
DEFINE_OWNED(loan)

uint64_t loan_text(const struct loan *loan);
int loan_tid(const struct loan *loan);

#define LOAN_FORK_FLAGS (CLONE_PTRACE | CLONE_FILES | CLONE_PARENT_SETTID)
#define LOAN_ARGUMENTS(...) ((const uint64_t[6]){__VA_ARGS__})

/* A call that fails is an error, which says that the process cannot do `what`. */
gboolean loan_system_call(struct loan *loan, const char *what, long number,
                          const uint64_t arguments[6], uint64_t *result, GError **error);

/*
 * Forks a child that we trace, that shares the descriptors, and whose end neither signals its
 * parent nor shows in a plain wait. If it ever runs by itself, it exits. `pid` is as its parent
 * knows it, and the kernel stores it at `pid_address` there too.
 */
gboolean loan_fork(struct loan *loan, int memory_fd, uint64_t pid_address, uint64_t *pid,
                   GError **error);

/* Calls the library's entry, with up to three arguments. */
gboolean loan_call(struct loan *loan, uint64_t function, const uint64_t arguments[6],
                   int64_t *result, GError **error);
