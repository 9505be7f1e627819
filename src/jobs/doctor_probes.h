/* The trials behind doctor.h. Adding a capability takes one of these, and a row in doctor.c. */
#pragma once

#include "jobs/doctor.h"

/* Sets `error` to the cause. It may put a more fitting remedy in place of its row's. */
typedef gboolean capability_probe(struct machine *machine, const char **remedy, GError **error);

/* In doctor_kernel.c. */
capability_probe probe_pagemap, probe_other_users, probe_frame_numbers, probe_pagemap_scan,
    probe_smaps_rollup, probe_kcmp, probe_map_files, probe_ptrace;

/* In doctor_tools.c. */
capability_probe probe_heap, probe_files, probe_exact_waits, probe_graphviz, probe_libc_symbols,
    probe_debuginfod;
