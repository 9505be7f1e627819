/* Trials of what the kernel has and allows. They touch only proclens and children of its own. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "jobs/doctor_probes.h"
#include "machine/address_space.h"
#include "machine/pagemap.h"
#include "machine/process.h"
#include "machine/smaps.h"
#include "probe/page_frames.h"

/* A child that does nothing until its socket closes, so it cannot outlive proclens. */
struct subject {
    int pid, socket;
};

static gboolean subject_start(struct subject *subject, bool dumpable, GError **error)
{
    int sockets[2];
    char byte = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail_errno(error, "cannot make a socket");
    *subject = (struct subject){fork(), sockets[0]};
    if (subject->pid == 0) {
        close(sockets[0]);
        prctl(PR_SET_DUMPABLE, dumpable);
        _exit(write(sockets[1], &byte, 1) != 1 || read(sockets[1], &byte, 1) < 0);
    }
    close(sockets[1]);
    if (subject->pid > 0 && read(subject->socket, &byte, 1) == 1)
        return TRUE;
    fail_errno(error, "cannot start a process");
    close(subject->socket);
    return FALSE;
}

static void subject_end(const struct subject *subject)
{
    close(subject->socket);
    waitpid(subject->pid, NULL, 0);
}

/* Leaves the cause in errno. */
static bool can_open(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && close(fd) == 0;
}

/* Root that is refused is root of a container. */
static void advise_root(const char **remedy, const char *for_container)
{
    if (geteuid() == 0)
        *remedy = for_container;
}

gboolean probe_pagemap(const char **remedy G_GNUC_UNUSED, GError **error)
{
    uint64_t word = 0;
    int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot open /proc/self/pagemap");
    off_t place = (off_t)((uintptr_t)&word / getpagesize() * sizeof word);
    bool is_present = pread(fd, &word, sizeof word, place) == sizeof word && word & PAGEMAP_PRESENT;
    close(fd);
    return is_present || fail(error, ERROR_FAILED, "pagemap does not show a page that is in use");
}

/* The kernel guards a process that is not dumpable as it does one of another user. */
gboolean probe_other_users(const char **remedy, GError **error)
{
    struct subject subject = {0};
    if (!subject_start(&subject, false, error))
        return FALSE;
    g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", subject.pid);
    gboolean works = can_open(path) || fail_errno(error, "reading them needs CAP_SYS_PTRACE");
    subject_end(&subject);
    advise_root(remedy, "docker run --cap-add SYS_PTRACE ...");
    return works;
}

gboolean probe_frame_numbers(const char **remedy, GError **error)
{
    advise_root(remedy, "docker run --privileged --userns host ...");
    return page_frames_visible() ||
           fail(error, ERROR_FAILED, "the kernel hides physical pages without CAP_SYS_ADMIN");
}

gboolean probe_pagemap_scan(const char **remedy G_GNUC_UNUSED, GError **error)
{
    return pagemap_can_scan() || fail(error, ERROR_FAILED, "the kernel refuses PAGEMAP_SCAN");
}

gboolean probe_smaps_rollup(const char **remedy G_GNUC_UNUSED, GError **error)
{
    return can_open("/proc/self/smaps_rollup") || fail_errno(error, "cannot open smaps_rollup");
}

gboolean probe_kcmp(const char **remedy G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GArray) twice = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_vals(twice, (int[]){getpid(), getpid()}, 2);
    g_autofree size_t *first = address_spaces_match(machine_here(), twice);
    return first[1] == 0 || fail(error, ERROR_FAILED, "the kernel lacks or refuses kcmp");
}

gboolean probe_map_files(const char **remedy, GError **error)
{
    int fd = process_open(getpid());
    g_autoptr(GArray) mappings = smaps_read(fd, false, error);
    if (fd >= 0)
        close(fd);
    if (!mappings)
        return FALSE;
    const struct mapping *mapping = (const struct mapping *)mappings->data;
    while (!mapping->inode && mapping < &g_array_index(mappings, struct mapping, mappings->len - 1))
        mapping++;
    g_autofree char *path =
        g_strdup_printf("/proc/self/map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    advise_root(remedy, "docker run --cap-add CHECKPOINT_RESTORE ...");
    return can_open(path) || fail_errno(error, "opening them needs CAP_CHECKPOINT_RESTORE");
}

/* Yama lets a parent attach where nobody else may, so a sibling tries. Returns an errno, or 0. */
static int attach_from_sibling(int pid)
{
    int status, tracer = fork();
    if (tracer == 0)
        _exit(ptrace(PTRACE_SEIZE, pid, NULL, NULL) == 0 ? 0 : errno);
    if (tracer < 0 || waitpid(tracer, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

gboolean probe_ptrace(const char **remedy, GError **error)
{
    struct subject subject = {0};
    if (!subject_start(&subject, true, error))
        return FALSE;
    int cause = attach_from_sibling(subject.pid);
    subject_end(&subject);
    if (!cause)
        return TRUE;
    g_autofree char *scope = process_read(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", NULL);
    if (!scope || *scope == '0') {
        *remedy = "docker run --cap-add SYS_PTRACE ...  # or allow it in seccomp or SELinux";
        return fail(error, ERROR_FAILED, "a security policy refuses it: %s", g_strerror(cause));
    }
    *remedy = *scope == '3' ? "# set kernel.yama.ptrace_scope=0 in /etc/sysctl.d, and reboot"
                            : "sudo sysctl kernel.yama.ptrace_scope=0";
    return fail(error, ERROR_FAILED, "Yama refuses it: ptrace_scope is %c", *scope);
}
