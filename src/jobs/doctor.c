#include "jobs/doctor.h"

#include "base/carried.h"
#include "base/error.h"
#include "jobs/doctor_probes.h"

#define AS_ROOT "sudo proclens ..."

/* What becomes of a capability with --host. */
enum reach {
    ANYWHERE,
    NO_AGENT,  /* it does not work through one, nor on any processor but x86-64 */
    OWN_FILES, /* it is about this machine's files, and is left out */
};

static const struct capability {
    const char *name, *purpose;
    capability_probe *probe;
    const char *remedy;
    enum reach reach;
} capabilities[] = {
    {"heap", "heap: every allocation with its call stack", probe_heap,
     "proclens heap -- sh -c true  # shows the failure in full", ANYWHERE},
    {"files", "files: every path that a command touches", probe_files,
     "docker run --cap-add SYS_PTRACE ...  # or: sudo sysctl kernel.yama.ptrace_scope=1", NO_AGENT},
    {"exact-waits", "waits: exact figures from BPF, and not samples", probe_exact_waits,
     AS_ROOT "  # or CAP_BPF and CAP_PERFMON; needs Linux 6.1 with BTF", NO_AGENT},
    {"pagemap", "snapshot, pages and maps of your own processes", probe_pagemap,
     "# needs /proc, and a kernel with CONFIG_PROC_PAGE_MONITOR", ANYWHERE},
    {"other-users", "the same, and pss in ps, for everyone's processes", probe_other_users, AS_ROOT,
     ANYWHERE},
    {"frame-numbers", "pages: pss of symbols, sharers and exclusive", probe_frame_numbers, AS_ROOT,
     ANYWHERE},
    {"pagemap-scan", "fast on sparse memory; exact without root", probe_pagemap_scan,
     "# needs Linux 6.7 or later", ANYWHERE},
    {"smaps-rollup", "a faster ps", probe_smaps_rollup, "# needs Linux 4.14 or later", ANYWHERE},
    {"kcmp", "pages: a shared address space counts once", probe_kcmp,
     "docker run --cap-add SYS_PTRACE ...  # or a kernel with CONFIG_KCMP", ANYWHERE},
    {"map-files", "symbols of libraries that were deleted or replaced", probe_map_files, AS_ROOT,
     ANYWHERE},
    {"ptrace", "attaching to a process that is already running", probe_ptrace, AS_ROOT, NO_AGENT},
    {"libc-symbols", "inner functions and source lines of the C library", probe_libc_symbols,
     "sudo apt install libc6-dbg  # or: sudo dnf debuginfo-install glibc", OWN_FILES},
    {"debuginfod", "debug files from a server, fetched by build id", probe_debuginfod,
     "export DEBUGINFOD_URLS=https://debuginfod.elfutils.org/", ANYWHERE},
    {"graphviz", "call graphs, with --format graph", probe_graphviz, "sudo apt install graphviz",
     ANYWHERE},
};

static void finding_clear(void *item)
{
    g_free(((struct finding *)item)->cause);
}

static const char *way_to_root(const struct machine *machine)
{
    const char *host = machine_host(machine);
    if (machine_facts(machine)->is_android)
        return "adb root  # needs a userdebug or eng build of Android";
    if (!host)
        return AS_ROOT;
    return g_str_has_prefix(host, "ssh:")
               ? "proclens ... --host ssh://root@BOX"
               : "proclens ... --host 'exec:PREFIX sudo'  # or: docker exec -u 0";
}

static struct finding examine(struct machine *machine, const struct capability *capability)
{
    struct finding finding = {.name = capability->name, .purpose = capability->purpose};
    const char *remedy = capability->remedy;
    g_autoptr(GError) error = NULL;
    if (machine_host(machine) && capability->reach == NO_AGENT) {
        remedy = "# run proclens on that machine itself";
        fail(&error, ERROR_FAILED, "it does not work with --host");
    } else if (capability->reach == NO_AGENT && !g_str_equal(OUR_ARCHITECTURE, "x86_64")) {
        remedy = "# there is none";
        fail(&error, ERROR_FAILED, "it works only on x86-64");
    } else if (capability->probe(machine, &remedy, &error)) {
        return finding;
    }
    finding.cause = g_strdup(error->message);
    finding.remedy = g_str_equal(remedy, AS_ROOT) ? way_to_root(machine) : remedy;
    return finding;
}

GArray *doctor_examine(struct machine *machine, struct progress *progress)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct finding));
    g_array_set_clear_func(findings, finding_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
        if (machine_host(machine) && capabilities[i].reach == OWN_FILES)
            continue;
        progress_report(progress, capabilities[i].name, i, G_N_ELEMENTS(capabilities));
        struct finding finding = examine(machine, &capabilities[i]);
        g_array_append_val(findings, finding);
    }
    progress_report(progress, NULL, 0, 0);
    return findings;
}
