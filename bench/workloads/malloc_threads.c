/* usage: malloc_threads THREADS PAIRS
 * The threads share out PAIRS calls each of malloc and free, and do nothing else. */
#include <pthread.h>
#include <stdlib.h>

enum {
    HELD_BLOCKS = 64
};

static long pairs_per_thread;

static void *churn(void *unused)
{
    void *volatile held[HELD_BLOCKS] = {0};
    for (long i = 0; i < pairs_per_thread; i++) {
        free(held[i % HELD_BLOCKS]);
        held[i % HELD_BLOCKS] = malloc(16 + i * 24 % 488);
    }
    for (int i = 0; i < HELD_BLOCKS; i++)
        free(held[i]);
    return unused;
}

int main(int argc, char **argv)
{
    int count = argc == 3 ? atoi(argv[1]) : 0;
    if (count < 1)
        return 2;
    pairs_per_thread = atol(argv[2]) / count;
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, churn, NULL))
            return 1;
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
