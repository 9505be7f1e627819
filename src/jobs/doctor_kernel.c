/* Puts the trials of probe/trials.h into words, for any machine. */
#include <errno.h>

#include "base/error.h"
#include "jobs/doctor_probes.h"
#include "machine/process.h"
#include "machine/remote/link.h"
#include "probe/trials.h"

/* Leaves the cause in errno. */
static bool passes(struct machine *machine, enum trial trial)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    body_add_number(body, trial);
    struct call call = {.request = AGENT_TRY, .body = body, .most_bytes = 1024};
    errno = machine_link(machine) ? link_call(machine_link(machine), &call) : trial_run(trial);
    return !errno;
}

static gboolean fail_trial(GError **error, const char *cause)
{
    return errno == ECHILD ? fail(error, ERROR_FAILED, "cannot start a process to try it on")
                           : fail_errno(error, "%s", cause);
}

/* Root that is refused is root of a container. */
static void advise_root(const struct machine *machine, const char **remedy,
                        const char *for_container)
{
    if (machine_facts(machine)->user == 0)
        *remedy = machine_facts(machine)->is_android ? "# the device's SELinux policy must allow it"
                                                     : for_container;
}

gboolean probe_pagemap(struct machine *machine, const char **remedy G_GNUC_UNUSED, GError **error)
{
    return passes(machine, TRIAL_PAGEMAP) ||
           (errno == ENODATA
                ? fail(error, ERROR_FAILED, "pagemap does not show a page that is in use")
                : fail_errno(error, "cannot open /proc/self/pagemap"));
}

gboolean probe_other_users(struct machine *machine, const char **remedy, GError **error)
{
    advise_root(machine, remedy, "docker run --cap-add SYS_PTRACE ...");
    return passes(machine, TRIAL_OTHER_USERS) ||
           fail_trial(error, machine_facts(machine)->is_android
                                 ? "the memory of applications can be read only by root"
                                 : "reading them needs CAP_SYS_PTRACE");
}

gboolean probe_frame_numbers(struct machine *machine, const char **remedy, GError **error)
{
    advise_root(machine, remedy, "docker run --privileged --userns host ...");
    return machine_facts(machine)->frames_visible ||
           fail(error, ERROR_FAILED, "the kernel hides physical pages without CAP_SYS_ADMIN");
}

gboolean probe_pagemap_scan(struct machine *machine, const char **remedy G_GNUC_UNUSED,
                            GError **error)
{
    return machine_facts(machine)->can_scan ||
           fail(error, ERROR_FAILED, "the kernel refuses PAGEMAP_SCAN");
}

gboolean probe_smaps_rollup(struct machine *machine, const char **remedy G_GNUC_UNUSED,
                            GError **error)
{
    return passes(machine, TRIAL_SMAPS_ROLLUP) || fail_errno(error, "cannot open smaps_rollup");
}

gboolean probe_kcmp(struct machine *machine, const char **remedy G_GNUC_UNUSED, GError **error)
{
    return passes(machine, TRIAL_KCMP) ||
           fail(error, ERROR_FAILED, "the kernel lacks or refuses kcmp");
}

gboolean probe_map_files(struct machine *machine, const char **remedy, GError **error)
{
    advise_root(machine, remedy, "docker run --cap-add CHECKPOINT_RESTORE ...");
    return passes(machine, TRIAL_MAP_FILES) ||
           fail_errno(error, "opening them needs CAP_CHECKPOINT_RESTORE");
}

gboolean probe_ptrace(struct machine *machine, const char **remedy, GError **error)
{
    if (passes(machine, TRIAL_PTRACE))
        return TRUE;
    int cause = errno;
    if (cause == ECHILD)
        return fail_trial(error, "");
    PROCESS_FD proc_fd = machine_open_proc(machine);
    g_autofree char *scope = process_read(proc_fd, "sys/kernel/yama/ptrace_scope", NULL);
    if (!scope || *scope == '0') {
        *remedy = "docker run --cap-add SYS_PTRACE ...  # or allow it in seccomp or SELinux";
        return fail(error, ERROR_FAILED, "a security policy refuses it: %s", g_strerror(cause));
    }
    *remedy = *scope == '3' ? "# set kernel.yama.ptrace_scope=0 in /etc/sysctl.d, and reboot"
                            : "sudo sysctl kernel.yama.ptrace_scope=0";
    return fail(error, ERROR_FAILED, "Yama refuses it: ptrace_scope is %c", *scope);
}
