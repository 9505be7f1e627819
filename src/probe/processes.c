#include "probe/processes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe/page_frames.h"
#include "probe/pagemap.h"

void process_read_start(int process_fd, const char *name, char *text, size_t size)
{
    memset(text, 0, size);
    int fd = openat(process_fd, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t length = read(fd, text, size - 1);
    if (length > 0 && text[length - 1] == '\n')
        text[length - 1] = '\0';
    close(fd);
}

void facts_gather(struct machine_facts *facts)
{
    struct utsname names;
    uname(&names);
    struct stat space;
    *facts = (struct machine_facts){
        .magic = AGENT_MAGIC,
        .pid_namespace = stat("/proc/self/ns/pid", &space) == 0 ? space.st_ino : 0,
        .page_size = (uint32_t)getpagesize(),
        .ticks_per_second = (uint32_t)sysconf(_SC_CLK_TCK),
        .own_pid = getpid(),
        .user = (int32_t)geteuid(),
        .can_scan = pagemap_can_scan(),
        .frames_visible = page_frames_visible(),
        .is_android =
            access("/system/build.prop", F_OK) == 0 || access("/system/bin/app_process", F_OK) == 0,
    };
    snprintf(facts->name, sizeof facts->name, "%s", names.nodename);
    snprintf(facts->kernel, sizeof facts->kernel, "%s", names.release);
    snprintf(facts->architecture, sizeof facts->architecture, "%.15s", names.machine);
    process_read_start(AT_FDCWD, "/proc/sys/kernel/random/boot_id", facts->boot_id,
                       sizeof facts->boot_id);
}

bool swap_is_used(void)
{
    struct sysinfo machine;
    return sysinfo(&machine) != 0 || machine.freeswap < machine.totalswap;
}

int64_t time_since_boot(void)
{
    return clock_read(CLOCK_BOOTTIME);
}

int process_open(int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int folder_visit_numbers(int parent_fd, const char *name, void (*visit)(void *context, int number),
                         void *context)
{
    int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return errno;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        if (number > 0)
            visit(context, number);
    }
    closedir(folder);
    return 0;
}

/* kcmp answers 0 for equal, 1 for less and 2 for greater. */
static long compare_spaces(int a, int b)
{
    return syscall(SYS_kcmp, a, b, KCMP_VM, 0, 0);
}

static int order_by_space(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    long order = compare_spaces(a, b);
    if (order < 0)
        return (a > b) - (a < b);
    return order == 1 ? -1 : order != 0;
}

/* Those whose main thread has exited have no address space, and so they all compare equal. */
static bool has_space(int pid)
{
    char path[32], pages[2];
    snprintf(path, sizeof path, "/proc/%d/statm", pid);
    process_read_start(AT_FDCWD, path, pages, sizeof pages);
    return *pages > '0';
}

static void keep_pid(void *pid __attribute__((unused)))
{
}

void spaces_match(const int *pids, size_t count, size_t *first)
{
    void *spaces = NULL;
    for (size_t i = 0; i < count; i++) {
        const int *const *found =
            compare_spaces(pids[i], pids[i]) ? NULL : tsearch(&pids[i], &spaces, order_by_space);
        bool is_twin = found && *found != &pids[i] && has_space(pids[i]);
        first[i] = is_twin ? (size_t)(*found - pids) : i;
    }
    tdestroy(spaces, keep_pid);
}
