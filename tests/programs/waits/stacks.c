/* Waits under stacks that are hard to unwind. */
#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>

#include "timed.h"

NAPPING_SITE(site_handler, 200)
NAPPING_SITE(site_alternate, 200)
NAPPING_SITE(site_deep, 200)
NAPPING_SITE(site_too_deep, 200)
NAPPING_SITE(site_large, 200)
NAPPING_SITE(site_moving, 200)
NAPPING_SITE(site_plugin, 200)

FRAME void handler(int number)
{
    (number == SIGUSR1 ? site_handler : site_alternate)();
    NO_TAIL_CALL();
}

FRAME void interrupted(int number, int flags)
{
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    CHECK(raise(number) == 0);
}

FRAME void recurse(int depth, void (*site)(void))
{
    if (depth > 1)
        recurse(depth - 1, site);
    else
        site();
    NO_TAIL_CALL();
}

FRAME void large_frame(void)
{
    char room[1 << 20];
    memset(KEEP(room), 1, sizeof room);
    site_large();
    KEEP(room);
}

/* Only the frame pointer leads out of this frame. */
FRAME void moving_frame(size_t size)
{
    char room[size];
    memset(KEEP(room), 1, size);
    site_moving();
    KEEP(room);
}

/* Each is in a process of its own, so that the waits overlap. */
#define APART(statement)                                                                           \
    if (!fork()) {                                                                                 \
        statement;                                                                                 \
        exit(0);                                                                                   \
    }

FRAME void shapes(void)
{
    stack_t alternate = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
    CHECK(sigaltstack(&alternate, NULL) == 0);
    APART(interrupted(SIGUSR1, 0))
    APART(interrupted(SIGUSR2, SA_ONSTACK))
    APART(recurse(400, site_deep))
    APART(recurse(1000, site_too_deep))
    APART(large_frame())
    APART(moving_frame(3000))
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
}

FRAME void plugins(void)
{
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        CHECK(library);
        void (*enter)(void (*)(void)) = dlsym(library, "enter");
        enter(site_plugin);
        fprintf(stderr, "enter at %p\n", (void *)enter);
        CHECK(dlclose(library) == 0);
    }
}

SCENARIOS(shapes, plugins)
