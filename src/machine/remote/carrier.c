#include "machine/remote/carrier.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

#define LONGEST_COMPLAINT 400
#define MOMENT SECOND

struct carrier {
    char **command;
    int socket;
    pid_t parent, pid; /* it is reaped last of all, so the pid and the group stay its own */
    GError *failure;

    /* The kernel sends the signal of a parent's death when the thread that forked ends. So that is
       a thread of its own, which also reads stderr. */
    GThread *thread;
    int stderr_fd, quit_fd;
    GMutex lock;
    GCond started;
    GString *said;

    int terminal; /* while it is lent; else -1 */
    struct termios modes;
};

/* One prompt at a time. */
static GMutex terminal_lock;

static bool forbids_prompts;

void carriers_forbid_prompts(void)
{
    forbids_prompts = true;
}

static void prepare_child(void *context)
{
    const struct carrier *carrier = context;
    static const int needed[] = {SIGHUP, SIGINT, SIGTTIN, SIGTTOU, SIGPIPE, SIGCHLD, SIGXFSZ};
    sigset_t none;
    if (forbids_prompts)
        setsid();
    else
        setpgid(0, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        signal(needed[i], SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (getppid() != carrier->parent)
        _exit(1);
}

/* Under the lock. False at the end of stderr. */
static bool hear(struct carrier *carrier)
{
    char bytes[64 << 10];
    ssize_t size = read(carrier->stderr_fd, bytes, sizeof bytes);
    GString *said = g_string_append_len(carrier->said, bytes, MAX(size, 0));
    if (said->len > LONGEST_COMPLAINT) {
        size_t cut = said->len - LONGEST_COMPLAINT;
        const char *end = memchr(said->str + cut, '\n', LONGEST_COMPLAINT - 2);
        g_string_erase(said, 0, end ? end + 1 - said->str : (gssize)cut);
    }
    return size != 0;
}

static void *attend(void *context)
{
    struct carrier *carrier = context;
    g_mutex_lock(&carrier->lock);
    if (g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)carrier->command, NULL,
                                         G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                         prepare_child, carrier, carrier->socket, carrier->socket,
                                         -1, NULL, NULL, 0, &carrier->pid, NULL, NULL,
                                         &carrier->stderr_fd, &carrier->failure))
        fcntl(carrier->stderr_fd, F_SETFL, O_NONBLOCK);
    struct pollfd events[] = {{carrier->quit_fd, POLLIN, 0}, {carrier->stderr_fd, POLLIN, 0}};
    g_cond_signal(&carrier->started);
    g_mutex_unlock(&carrier->lock);
    while (!events[0].revents) {
        poll(events, G_N_ELEMENTS(events), -1);
        g_mutex_lock(&carrier->lock);
        if (events[1].revents && !hear(carrier))
            events[1].fd = -1;
        g_mutex_unlock(&carrier->lock);
    }
    return NULL;
}

struct carrier *carrier_start(char **command, int *socket, GError **error)
{
    int ends[2], quit_fd = eventfd(0, EFD_CLOEXEC);
    if (quit_fd < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(error, "cannot run %s", *command);
        close(quit_fd);
        return NULL;
    }
    struct carrier *carrier = g_new(struct carrier, 1);
    *carrier = (struct carrier){.command = command,
                                .socket = ends[1],
                                .parent = getpid(),
                                .stderr_fd = -1,
                                .quit_fd = quit_fd,
                                .said = g_string_new(NULL),
                                .terminal = -1};
    g_mutex_init(&carrier->lock);
    g_cond_init(&carrier->started);
    /* The thread must take no signal that the others will later block, to read it from a file. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    carrier->thread = g_thread_new("carrier", attend, carrier);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    g_mutex_lock(&carrier->lock);
    while (!carrier->pid && !carrier->failure)
        g_cond_wait(&carrier->started, &carrier->lock);
    g_mutex_unlock(&carrier->lock);
    close(ends[1]);
    *socket = ends[0];
    if (!carrier->failure)
        return carrier;
    close(ends[0]);
    if (g_error_matches(carrier->failure, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        fail(error, ERROR_FAILED, "%s is not installed, or not in PATH", *command);
    else
        fail(error, ERROR_FAILED, "%s", carrier->failure->message);
    carrier_free(carrier);
    return NULL;
}

/* In the background, tcsetpgrp stops proclens, as the prompt would have. */
bool carrier_lend_terminal(struct carrier *carrier)
{
    siginfo_t child = {0};
    waitid(P_PID, (id_t)carrier->pid, &child, WSTOPPED | WNOHANG | WNOWAIT);
    if (child.si_pid && carrier->terminal < 0 && g_mutex_trylock(&terminal_lock)) {
        carrier->terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
        if (tcsetpgrp(carrier->terminal, carrier->pid) == 0) {
            tcgetattr(carrier->terminal, &carrier->modes);
        } else {
            close(carrier->terminal);
            carrier->terminal = -1;
            g_mutex_unlock(&terminal_lock);
        }
    }
    if (child.si_pid && carrier->terminal >= 0)
        kill(-carrier->pid, SIGCONT);
    return carrier->terminal >= 0;
}

static void take_terminal_back(struct carrier *carrier)
{
    if (carrier->terminal < 0)
        return;
    sigset_t stopper, before;
    sigemptyset(&stopper);
    sigaddset(&stopper, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &stopper, &before);
    tcsetpgrp(carrier->terminal, getpgrp());
    tcsetattr(carrier->terminal, TCSANOW, &carrier->modes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(carrier->terminal);
    carrier->terminal = -1;
    g_mutex_unlock(&terminal_lock);
    /* A pager in our pipeline has stopped if it touched the terminal meanwhile. */
    kill(0, SIGCONT);
}

void carrier_settle(struct carrier *carrier)
{
    take_terminal_back(carrier);
    g_mutex_lock(&carrier->lock);
    g_string_truncate(carrier->said, 0);
    g_mutex_unlock(&carrier->lock);
}

int carrier_await(struct carrier *carrier)
{
    int64_t deadline = clock_now() + MOMENT;
    for (gulong pause = 100; clock_now() < deadline; pause = MIN(pause * 3 / 2, 10000)) {
        siginfo_t child = {0};
        /* With SIGCHLD ignored, the kernel has reaped it. */
        if (waitid(P_PID, (id_t)carrier->pid, &child, WEXITED | WNOHANG | WNOWAIT) != 0)
            return 0;
        if (child.si_pid)
            return child.si_status + (child.si_code == CLD_EXITED ? 0 : 128);
        g_usleep(pause);
    }
    return -1;
}

char *carrier_complaint(struct carrier *carrier)
{
    g_mutex_lock(&carrier->lock);
    hear(carrier);
    g_auto(GStrv) lines = g_strsplit_set(carrier->said->str, "\r\n", -1);
    g_mutex_unlock(&carrier->lock);
    GString *text = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line) && text->len)
            g_string_append(text, strchr(".:", text->str[text->len - 1]) ? " " : "; ");
        text_append_terminal(text, *line);
    }
    return g_string_free(text, !text->len);
}

void carrier_free(struct carrier *carrier)
{
    take_terminal_back(carrier);
    static const int enders[] = {SIGHUP, SIGKILL};
    for (size_t i = 0; !carrier->failure && carrier_await(carrier) < 0 && i < G_N_ELEMENTS(enders);
         i++)
        kill(-carrier->pid, enders[i]);
    if (!carrier->failure)
        waitpid(carrier->pid, NULL, WNOHANG);
    eventfd_write(carrier->quit_fd, 1);
    g_thread_join(carrier->thread);
    close(carrier->quit_fd);
    close(carrier->stderr_fd);
    g_clear_error(&carrier->failure);
    g_string_free(carrier->said, TRUE);
    g_mutex_clear(&carrier->lock);
    g_cond_clear(&carrier->started);
    g_free(carrier);
}
