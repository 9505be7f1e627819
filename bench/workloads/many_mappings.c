/* Makes 50,000 mappings that cannot merge, prints its pid, and waits. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
    for (int i = 0; i < 50000; i++) {
        int protection = i % 2 ? PROT_READ : PROT_READ | PROT_WRITE;
        if (mmap(NULL, 8192, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
            MAP_FAILED)
            return 1;
    }
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    return pause();
}
