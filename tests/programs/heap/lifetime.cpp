// Allocates before main, after it, and while a thread is being taken down.
#include <climits>
#include <pthread.h>
#include <thread>

#include "case.h"

SITE(site_preinit, malloc(11))
SITE(site_constructor, malloc(12))
SITE(site_destructor, malloc(13))
SITE(site_atexit, malloc(14))
SITE(site_thread_local, malloc(15))
SITE(site_key_destructor, malloc(16))
SITE(site_freed_late, malloc(17))

[[gnu::section(".preinit_array"), gnu::used]] static void *(*preinit)() = site_preinit;

static struct Global {
    void *block = site_freed_late();
    Global()
    {
        site_constructor();
    }
    ~Global()
    {
        site_destructor();
        free(block);
    }
} global;

struct PerThread {
    ~PerThread()
    {
        site_thread_local();
    }
};

static pthread_key_t key;

// Setting the key again makes libc call this in each of its rounds, after every other destructor.
static void destroy_key(void *value)
{
    site_key_destructor();
    pthread_setspecific(key, value);
}

int main()
{
    atexit([] { site_atexit(); });
    pthread_key_create(&key, destroy_key);
    std::thread([] {
        thread_local PerThread local;
        pthread_setspecific(key, &local);
    }).join();
    printf("%d\n", PTHREAD_DESTRUCTOR_ITERATIONS);
}
