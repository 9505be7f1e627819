#include "probe/trials.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/maps_line.h"
#include "probe/pagemap.h"
#include "probe/processes.h"

/* The child does nothing until its socket closes, so it cannot outlive us. */
static int try_on_child(int (*try)(int pid), bool dumpable)
{
    int sockets[2];
    char byte = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return ECHILD;
    int pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        prctl(PR_SET_DUMPABLE, dumpable);
        _exit(write(sockets[1], &byte, 1) != 1 || read(sockets[1], &byte, 1) < 0);
    }
    close(sockets[1]);
    int error = pid > 0 && read(sockets[0], &byte, 1) == 1 ? try(pid) : ECHILD;
    close(sockets[0]);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return error;
}

static int try_opening(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && close(fd) == 0 ? 0 : errno;
}

static int try_pagemap(void)
{
    uint64_t word = 0;
    int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    off_t place = (off_t)((uintptr_t)&word / getpagesize() * sizeof word);
    bool is_present = pread(fd, &word, sizeof word, place) == sizeof word && word & PAGEMAP_PRESENT;
    close(fd);
    return is_present ? 0 : ENODATA;
}

static int open_pagemap_of(int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/pagemap", pid);
    return try_opening(path);
}

/* The kernel guards a process that is not dumpable as it does one of another user. */
static int try_other_users(void)
{
    return try_on_child(open_pagemap_of, false);
}

static int try_smaps_rollup(void)
{
    return try_opening("/proc/self/smaps_rollup");
}

static int try_kcmp(void)
{
    size_t first[2];
    spaces_match((int[]){getpid(), getpid()}, 2, first);
    return first[1] == 0 ? 0 : ENOSYS;
}

static bool has_no_file(void *heading, struct span line)
{
    return !maps_line_parse(line, heading) || !((struct maps_line *)heading)->inode;
}

static int try_map_files(void)
{
    struct maps_line heading = {0};
    int error = maps_read_lines(AT_FDCWD, "/proc/self/maps", has_no_file, &heading);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/map_files/%" PRIx64 "-%" PRIx64, heading.start,
             heading.end);
    return error ?: try_opening(path);
}

/* Yama lets a parent attach where nobody else may, so a sibling tries. */
static int attach_from_sibling(int pid)
{
    int status, tracer = fork();
    if (tracer == 0)
        _exit(ptrace(PTRACE_SEIZE, pid, NULL, NULL) == 0 ? 0 : errno);
    if (tracer < 0 || waitpid(tracer, &status, 0) < 0)
        return ECHILD;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static int try_ptrace(void)
{
    return try_on_child(attach_from_sibling, true);
}

int trial_run(enum trial trial)
{
    static int (*const trials[TRIAL_COUNT])(void) = {
        [TRIAL_PAGEMAP] = try_pagemap,           [TRIAL_OTHER_USERS] = try_other_users,
        [TRIAL_SMAPS_ROLLUP] = try_smaps_rollup, [TRIAL_KCMP] = try_kcmp,
        [TRIAL_MAP_FILES] = try_map_files,       [TRIAL_PTRACE] = try_ptrace,
    };
    return trials[trial]();
}
