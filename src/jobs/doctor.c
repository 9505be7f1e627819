#include "jobs/doctor.h"

#include "jobs/doctor_probes.h"

#define AS_ROOT "sudo proclens ..."

static const struct capability {
    const char *name, *purpose;
    capability_probe *probe;
    const char *remedy;
} capabilities[] = {
    {"heap", "heap: every allocation with its call stack", probe_heap,
     "proclens heap -- sh -c true  # shows the failure in full"},
    {"files", "files: every path that a command touches", probe_files,
     "docker run --cap-add SYS_PTRACE ...  # or: sudo sysctl kernel.yama.ptrace_scope=1"},
    {"exact-waits", "waits: exact figures from BPF, and not samples", probe_exact_waits,
     AS_ROOT "  # or CAP_BPF and CAP_PERFMON; needs Linux 6.1 with BTF"},
    {"pagemap", "snapshot, pages and maps of your own processes", probe_pagemap,
     "# needs /proc, and a kernel with CONFIG_PROC_PAGE_MONITOR"},
    {"other-users", "the same, and pss in ps, for everyone's processes", probe_other_users,
     AS_ROOT},
    {"frame-numbers", "pages: pss of symbols, sharers and exclusive", probe_frame_numbers, AS_ROOT},
    {"pagemap-scan", "fast on sparse memory; exact without root", probe_pagemap_scan,
     "# needs Linux 6.7 or later"},
    {"smaps-rollup", "a faster ps", probe_smaps_rollup, "# needs Linux 4.14 or later"},
    {"kcmp", "pages: a shared address space counts once", probe_kcmp,
     "docker run --cap-add SYS_PTRACE ...  # or a kernel with CONFIG_KCMP"},
    {"map-files", "symbols of libraries that were deleted or replaced", probe_map_files, AS_ROOT},
    {"ptrace", "attaching to a process that is already running", probe_ptrace, AS_ROOT},
    {"libc-symbols", "inner functions and source lines of the C library", probe_libc_symbols,
     "sudo apt install libc6-dbg  # or: sudo dnf debuginfo-install glibc"},
    {"debuginfod", "debug files from a server, fetched by build id", probe_debuginfod,
     "export DEBUGINFOD_URLS=https://debuginfod.elfutils.org/"},
    {"graphviz", "call graphs, with --format graph", probe_graphviz, "sudo apt install graphviz"},
};

static void finding_clear(void *item)
{
    g_free(((struct finding *)item)->cause);
}

GArray *doctor_examine(struct progress *progress)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct finding));
    g_array_set_clear_func(findings, finding_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
        const struct capability *capability = &capabilities[i];
        progress_report(progress, capability->name, i, G_N_ELEMENTS(capabilities));
        struct finding finding = {.name = capability->name, .purpose = capability->purpose};
        const char *remedy = capability->remedy;
        g_autoptr(GError) error = NULL;
        if (!capability->probe(&remedy, &error)) {
            finding.cause = g_strdup(error->message);
            finding.remedy = remedy;
        }
        g_array_append_val(findings, finding);
    }
    progress_report(progress, NULL, 0, 0);
    return findings;
}
