/* Holds known blocks, prints its pid and their addresses, and obeys a letter on each input line. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    SMALL_COUNT = 200000,
};

void *volatile kept;
void *return_address;

static CALLED void *fill(size_t size)
{
    return_address = __builtin_return_address(0);
    return kept = memset(malloc(size), 1, size);
}

static CALLED void load_table(void)
{
    kept = fill(3 * MIB);
}

static CALLED void map_arena(void)
{
    kept = mmap(NULL, 2 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static CALLED void leak(void)
{
    kept = fill(32 * KIB);
}

static CALLED void jump(void)
{
    kept = fill(64 * MIB);
}

static CALLED void fragment(void)
{
    static void *blocks[SMALL_COUNT];
    for (size_t i = 0; i < SMALL_COUNT; i++)
        blocks[i] = fill(64);
    for (size_t i = 0; i < SMALL_COUNT; i += 2)
        free(blocks[i]);
}

static CALLED void grow(void)
{
    for (int round = 0; round < 10000 && !poll(&(struct pollfd){0, POLLIN, 0}, 1, 5); round++) {
        leak();
        if (round == 100)
            jump();
    }
}

int main(void)
{
    load_table();
    void *table = kept;
    map_arena();
    printf("%d %p %p %p\n", getpid(), table, kept, return_address);
    for (char line[8]; fflush(stdout), fgets(line, sizeof line, stdin); puts("done")) {
        if (*line == 'f')
            fragment();
        if (*line == 'g')
            grow();
    }
    return 0;
}
