/* The subject of the recordings in tests/recordings. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "heap/case.h"
#include "proclens.h"

static void *volatile registry;
static char arena[4096];
static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];

SIZED_SITE(site_kept)
SIZED_SITE(site_freed)
SIZED_SITE(site_lost)
SIZED_SITE(site_excused)
SITE(site_mapped, mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))

FRAME void keep_more(int count)
{
    for (int i = 0; i < count; i++) {
        void **block = memset(site_kept(1000), 1, 1000);
        *block = registry;
        registry = block;
    }
}

FRAME void lose(void)
{
    *(void *volatile *)site_lost(100) = site_lost(200);
    site_excused(300);
}

FRAME void wipe_stack(void)
{
    char frames[16384];
    explicit_bzero(frames, sizeof frames);
}

static void heap(void)
{
    keep_more(10);
    site_mapped();
    proclens_pool_allocate(arena, "requests", arena, 1024);
    proclens_pool_allocate(arena, "requests", arena + 1024, 512);
    proclens_mark("started");
    usleep(50000);
    void *large = site_freed(500000);
    usleep(50000);
    free(large);
    proclens_pool_free(arena, arena);
    proclens_mark("served");
    if (!fork()) {
        keep_more(3);
        _exit(4);
    }
    wait(NULL);
    lose();
    wipe_stack();
}

/* Enough blocks, of sizes that do not compress, for a long column. */
static void growing(void)
{
    unsigned long long state = 1;
    for (int i = 0; i < atoi(arguments[0]); i++)
        site_kept(1 + random_below(&state, 2000));
    site_mapped();
    meet_test();
    for (;; usleep(50000))
        keep_more(1);
}

static void *serve(void *unused)
{
    char byte;
    pthread_mutex_lock(&accounts);
    pthread_mutex_unlock(&accounts);
    CHECK(read(ends[0], &byte, 1) == 1);
    pause();
    return unused;
}

static void waits(void)
{
    pthread_t server;
    CHECK(pipe(ends) == 0);
    pthread_mutex_lock(&accounts);
    pthread_create(&server, NULL, serve, NULL);
    usleep(200000);
    pthread_mutex_unlock(&accounts);
    usleep(200000);
    CHECK(write(ends[1], "", 1) == 1);
    for (volatile int i = 0; i < 50000000; i++)
        continue;
}

static void files(void)
{
    struct stat status;
    close(open("data/link", O_RDONLY));
    CHECK(stat("data/probed", &status) == 0 && stat("data/missing", &status) != 0);
    CHECK(write(creat("data/draft", 0644), "result\n", 7) == 7);
    CHECK(rename("data/draft", "data/output") == 0);
    execl("/bin/ls", "ls", "data", NULL);
}

SCENARIOS(heap, growing, waits, files)
