/* Programs to attach to. Each prints its pid when it is ready, and goes on until its input ends. */
#include <fcntl.h>
#include <sys/mman.h>

#include "timed.h"

FRAME void *passing(void *unused)
{
    name_thread("passing");
    nap(40);
    return unused;
}

FRAME void *starter(void *unused)
{
    for (;;)
        pthread_join(start_thread(passing, NULL), NULL);
    return unused;
}

FRAME void turnover(void)
{
    start_thread(starter, NULL);
    meet_test();
    puts("done");
}

/* The mappings are of code, which a recorder cannot pass over. They lie below the libraries. */
FRAME void many_mappings(void)
{
    int fd = open("/proc/self/exe", O_RDONLY);
    for (int i = 0; i < 5000; i++)
        CHECK(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED);
    turnover();
    NO_TAIL_CALL();
}

FRAME void *bystander_work(void *unused)
{
    for (name_thread("bystander");; nap(1))
        for (volatile int i = 0; i < 200000; i++)
            continue;
    return unused;
}

FRAME void bystander(void)
{
    start_thread(bystander_work, NULL);
    meet_test();
    NO_TAIL_CALL();
}

SCENARIOS(turnover, many_mappings, bystander)
