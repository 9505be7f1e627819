#include "cli/interrupt.h"

#include <sys/signalfd.h>
#include <unistd.h>

struct interrupt interrupt_begin(void)
{
    struct interrupt interrupt;
    sigset_t enders;
    sigemptyset(&enders);
    sigaddset(&enders, SIGINT);
    sigaddset(&enders, SIGTERM);
    sigaddset(&enders, SIGHUP);
    interrupt.fd = signalfd(-1, &enders, SFD_CLOEXEC | SFD_NONBLOCK);
    sigprocmask(SIG_BLOCK, interrupt.fd >= 0 ? &enders : NULL, &interrupt.before);
    signal(SIGXFSZ, SIG_IGN);
    return interrupt;
}

void interrupt_end(struct interrupt *interrupt)
{
    struct signalfd_siginfo signal;
    while (read(interrupt->fd, &signal, sizeof signal) > 0)
        continue;
    close(interrupt->fd);
    sigprocmask(SIG_SETMASK, &interrupt->before, NULL);
}
