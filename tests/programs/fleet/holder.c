/* holder MIB NAME...: a process for each name, which holds that much and then prints its pid. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    BLOCK = 4096
};

static void *volatile kept;

__attribute__((noinline)) static void hold_blocks(long count)
{
    for (long i = 0; i < count; i++)
        kept = memset(malloc(BLOCK), 1, BLOCK);
}

__attribute__((noinline)) static void drop_block(void)
{
    kept = malloc(777);
    free(kept);
}

int main(int count, char **words)
{
    int at = 2;
    while (at + 1 < count && fork() == 0)
        at++;
    prctl(PR_SET_NAME, words[at]);
    hold_blocks(strtol(words[1], NULL, 10) * (1 << 20) / BLOCK);
    drop_block();
    printf("%d\n", getpid());
    fflush(stdout);
    pause();
}
