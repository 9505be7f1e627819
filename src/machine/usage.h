/* How the whole machine's CPUs and memory are used: /proc/stat and /proc/meminfo. */
#pragma once

#include "machine/machine.h"

#define ALL_CPUS (-1)

/* Together they are all of a CPU's time. */
enum cpu_state {
    CPU_USER,   /* with nice, and guests */
    CPU_SYSTEM, /* with interrupts */
    CPU_IDLE,
    CPU_IOWAIT,
    CPU_STEAL,
    CPU_STATE_COUNT,
};

struct cpu_times {
    int cpu; /* its number, or ALL_CPUS */
    int64_t ticks[CPU_STATE_COUNT];
};

struct memory_field {
    char *name;
    int64_t value; /* bytes; for those that the kernel gives no unit, a count */
};

struct usage {
    GArray *cpus;   /* of struct cpu_times: the sum, then those that are online */
    GArray *memory; /* of struct memory_field, in the kernel's order */
};

/* Lines that it does not understand are passed over. */
struct usage *usage_parse(const char *stat, const char *meminfo);
/* Either list is empty if its file may not be read, as on Android. Fails if both are. */
struct usage *usage_read(struct machine *machine, GError **error);
void usage_free(struct usage *usage);
DEFINE_OWNED(usage)

/* A field of meminfo, such as "MemTotal"; METRIC_UNKNOWN if there is none. */
int64_t usage_memory(const struct usage *usage, const char *name);

/* The thousandths of its time that a CPU spent in each state; unknown if no tick has passed. */
void cpu_shares_since(const struct usage *before, const struct cpu_times *now,
                      int64_t shares[CPU_STATE_COUNT]);
