/* Holds ten million blocks of mixed sizes at once, then frees them in a scattered order. */
#include <stdlib.h>

enum {
    BLOCK_COUNT = 10000000,
    COPRIME_STRIDE = 7919
};

static size_t next_size(void)
{
    static unsigned long state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    unsigned draw = state >> 33;
    size_t limit = draw % 1000 == 0 ? 16384 : draw % 10 == 0 ? 512 : 64;
    return 8 + draw / 1000 % limit;
}

int main(void)
{
    char *volatile *blocks = malloc(BLOCK_COUNT * sizeof *blocks);
    for (long i = 0; i < BLOCK_COUNT; i++) {
        blocks[i] = malloc(next_size());
        blocks[i][0] = 1;
    }
    for (long i = 0; i < BLOCK_COUNT; i++)
        free(blocks[i * COPRIME_STRIDE % BLOCK_COUNT]);
}
