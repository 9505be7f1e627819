/* spread N: keeps N blocks from as many call stacks, with N/50 mappings and N/2000 threads. Then it
   says "ready", and ends with its stdin. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void *step(unsigned long path, int depth);
static step *const steps[256];

#define STEP(name)                                                                                 \
    static void *name(unsigned long path, int depth)                                               \
    {                                                                                              \
        void *volatile block =                                                                     \
            depth ? steps[path % 256](path / 7, depth - 1) : malloc(16 + path % 500);              \
        return block;                                                                              \
    }
#define NAME(name) name,
#define FOUR(each, name) each(name##a) each(name##b) each(name##c) each(name##d)
#define SIXTEEN(each, name)                                                                        \
    FOUR(each, name##a) FOUR(each, name##b) FOUR(each, name##c) FOUR(each, name##d)
#define MANY(each, name)                                                                           \
    SIXTEEN(each, name##a) SIXTEEN(each, name##b) SIXTEEN(each, name##c) SIXTEEN(each, name##d)
#define ALL(each) MANY(each, step_a) MANY(each, step_b) MANY(each, step_c) MANY(each, step_d)

ALL(STEP)
static step *const steps[256] = {ALL(NAME)};

static void *rest(void *unused)
{
    pause();
    return unused;
}

int main(int count, char **words)
{
    long size = count > 1 ? strtol(words[1], NULL, 10) : 0;
    for (long i = 0; i < size; i++) {
        unsigned long path = (unsigned long)i * 0x9e3779b97f4a7c15;
        memset(steps[i % 4](path, 4 + (int)(i % 5)), 1, 16);
        pthread_t thread;
        if (i % 2000 == 0)
            pthread_create(&thread, NULL, rest, NULL);
        if (i % 50 == 0)
            memset(mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1,
                   1);
    }
    puts("ready");
    fflush(stdout);
    return getchar() == 0;
}
