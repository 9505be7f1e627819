/* The sampler's two uses of perf events. Neither stops a thread, or sends it a signal. */
#pragma once

#include "waits/code.h"

/*
 * An event on ourselves that does nothing; -1, with errno, if events are refused. The first event
 * on a machine takes many milliseconds to open, and while this one is open no other is the first.
 */
int events_open_first(void);

/*
 * Notes whether a blocked thread ever comes back to `pc`, and can be asked after the thread is
 * gone. It is a hardware breakpoint that turns itself off at its first hit. -1 on failure.
 */
int tripwire_open(int tid, uint64_t pc);
bool tripwire_was_hit(int fd);

/* The running time that one sample stands for. It is no multiple of a tick. */
#define CPU_SAMPLE_PERIOD 4700000

/* Samples of one thread while it runs in user space. They make each of its switches dearer. */
struct cpu_samples;

/* NULL on failure. */
struct cpu_samples *cpu_samples_new(int tid);
void cpu_samples_free(struct cpu_samples *samples);

/* Takes the oldest, as a walk without regions that is valid until the next call. */
bool cpu_samples_take(struct cpu_samples *samples, struct code_walk *walk);
