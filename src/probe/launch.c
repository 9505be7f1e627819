#include "probe/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/program.h"

bool launch_filter_ignores_setuid(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) != 0 || !(sets[0].effective & 1U << CAP_SYS_ADMIN);
}

/* Without the flag, older kernels would turn on a mitigation that slows the whole command. */
static bool install_filter(const struct sock_fprog *filter)
{
    return (!launch_filter_ignores_setuid() || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) &&
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, filter) ==
               0;
}

static void start_afresh(const int streams[3])
{
    setsid();
    for (int fd = 0; fd < 3; fd++)
        dup2(streams[fd], fd);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* For a script with no #! line. glibc's execvpe does this itself, but musl's does not. */
static void run_with_shell(const char *path, char *const *command, char *const *environment)
{
    size_t count = 1;
    while (command[count])
        count++;
    const char *words[count + 2];
    words[0] = "/bin/sh";
    words[1] = path;
    memcpy(words + 2, command + 1, count * sizeof *words);
    execve(words[0], (char *const *)words, environment);
}

/* Returns what launch_release is to return. */
static int become(char *const *command, char *const *environment,
                  const struct inheritance *inheritance)
{
    /* Our own search is no part of what the command does. */
    char buffer[PATH_MAX];
    const char *path = program_search(command[0], buffer, sizeof buffer) ?: command[0];
    int sink = inheritance->quiet ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    if (sink >= 0) {
        dup2(sink, STDOUT_FILENO);
        dup2(sink, STDERR_FILENO);
    }
    if (inheritance->filter && !install_filter(inheritance->filter))
        return -errno;
    if (!inheritance->streams) {
        sigaction(SIGCHLD, &inheritance->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
    }
    execvpe(path, command, environment);
    if (errno == ENOEXEC)
        run_with_shell(path, command, environment);
    return errno;
}

static _Noreturn void be_the_child(int link, char *const *command, char *const *environment,
                                   const struct inheritance *inheritance)
{
    char byte = 0;
    if (inheritance->streams)
        start_afresh(inheritance->streams);
    /* Yama lets only ancestors trace, unless it is told of others. */
    if (inheritance->filter) {
        prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
        send(link, &byte, 1, MSG_NOSIGNAL);
    }
    if (read(link, &byte, 1) == 1) {
        int cause = become(command, environment, inheritance);
        send(link, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(1);
}

bool launch_prepare(struct launch *launch, char *const *command, char *const *environment,
                    const struct inheritance *inheritance)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *launch = (struct launch){fork(), ends[0]};
    if (launch->pid == 0) {
        close(ends[0]);
        be_the_child(ends[1], command, environment, inheritance);
    }
    close(ends[1]);
    if (launch->pid < 0) {
        close(ends[0]);
        launch->link = -1;
    } else if (inheritance->filter) {
        recv(ends[0], &(char){0}, 1, 0);
    }
    return launch->pid > 0;
}

int launch_release(struct launch *launch)
{
    int cause = 0;
    send(launch->link, "", 1, MSG_NOSIGNAL);
    ssize_t size;
    while ((size = read(launch->link, &cause, sizeof cause)) < 0 && errno == EINTR)
        continue;
    if (size > 0) {
        launch_call_off(launch);
        return cause;
    }
    close(launch->link);
    launch->link = -1;
    return 0;
}

void launch_call_off(struct launch *launch)
{
    if (launch->link < 0)
        return;
    close(launch->link);
    launch->link = -1;
    while (waitpid(launch->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}
