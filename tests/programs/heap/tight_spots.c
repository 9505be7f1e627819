/* Things that work in a program only if the profiler takes little. */
#include <signal.h>
#include <sys/mman.h>

#include "case.h"

#define MIB ((size_t)1 << 20)

SITE(site_mapped, mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))

static void exec_echo(int signal)
{
    execlp("echo", "echo", "started", NULL);
    _exit(signal);
}

/* As a crash handler does, on a stack with 4 KiB beyond what the kernel's frame takes. */
static void exec_from_small_stack(void)
{
    size_t size = ((size_t)sysconf(_SC_MINSIGSTKSZ) + 4096 + 63) / 64 * 64;
    char *memory =
        mmap(NULL, 4096 + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(!mprotect(memory, 4096, PROT_NONE));
    CHECK(!sigaltstack(&(stack_t){.ss_sp = memory + 4096, .ss_size = size}, NULL));
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = exec_echo, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

static void lock_all(void)
{
    CHECK(!mlockall(MCL_CURRENT));
    free(KEEP(malloc(100)));
}

static void grow_mapping(void)
{
    CHECK(mremap(site_mapped(), MIB, 64 * MIB, MREMAP_MAYMOVE) != MAP_FAILED);
}

SCENARIOS(exec_from_small_stack, lock_all, grow_mapping)
