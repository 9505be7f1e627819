#include "symbols/bus_guard.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static _Thread_local volatile sig_atomic_t guarding, faulted;
static struct sigaction earlier_action;
static size_t page_size;

static bool replace_with_zeros(char *address)
{
    return mmap(address - (uintptr_t)address % page_size, page_size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *information, void *context)
{
    (void)context;
    if (guarding && information->si_code == BUS_ADRERR &&
        replace_with_zeros(information->si_addr)) {
        faulted = true;
        return;
    }
    /* A fault comes again when its instruction is retried; a signal that was sent does not. */
    sigaction(number, &earlier_action, NULL);
    if (information->si_code <= SI_USER)
        raise(number);
}

static void install_handler(void)
{
    page_size = (size_t)getpagesize();
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, &earlier_action);
}

void bus_guard_begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    faulted = false;
    guarding = true;
}

bool bus_guard_end(void)
{
    guarding = false;
    return !faulted;
}
