/* What happened between two looks at a machine or a process. `time` is nanoseconds since 1970. */
#pragma once

#include "machine/survey.h"
#include "machine/usage.h"
#include "view/table.h"

/* A row for the sum and one for each CPU, with the main figures of memory. */
struct table *machine_stats_rows(int64_t time, const struct usage *before, const struct usage *now);

/* For json: one row, which holds the CPUs, the main figures of memory and all of meminfo. */
struct table *machine_stats_object(int64_t time, const struct usage *before,
                                   const struct usage *now);

/* In thousandths of one core. */
int64_t process_cpu_share(const struct process_summary *before, const struct process_summary *now);

/* With a NULL `before`, what takes two looks is unknown. */
struct table *process_stats_row(int64_t time, int pid, const struct process_summary *before,
                                const struct process_summary *now);
