/* Forty workers that share 24 MiB, and each copy 1.25 MiB of it by counting hits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WORKERS = 40,
    PAGE = 4096,
    ROUTES = 1024,
    ROUTE_SIZE = 1000
};
enum {
    TEMPLATES = 24 << 20,
    STATISTICS = 256 << 10,
    BUFFER = 512 << 10
};

#define OPAQUE __attribute__((noipa)) static

char statistics[STATISTICS] __attribute__((aligned(PAGE)));
char *routes[ROUTES], *templates, *buffer;

OPAQUE char *fill(char *block, size_t size)
{
    return memset(block, 1, size);
}

OPAQUE void load_templates(void)
{
    templates = fill(malloc(TEMPLATES), TEMPLATES);
}

OPAQUE void load_routes(void)
{
    for (int i = 0; i < ROUTES; i++)
        routes[i] = fill(malloc(ROUTE_SIZE), ROUTE_SIZE);
}

OPAQUE void work(void)
{
    for (int i = 0; i < ROUTES; i++)
        routes[i][0]++;
    fill(statistics, STATISTICS);
    buffer = fill(malloc(BUFFER), BUFFER);
}

int main(void)
{
    int done[2];
    char byte;
    load_templates();
    load_routes();
    fill(statistics, STATISTICS);
    if (pipe(done))
        return 1;
    for (int i = 0; i < WORKERS; i++) {
        if (fork() == 0) {
            work();
            close(done[1]);
            pause();
        }
    }
    close(done[1]);
    if (read(done[0], &byte, 1))
        return 1;
    printf("%d\n", getpid());
    fflush(stdout);
    pause();
}
