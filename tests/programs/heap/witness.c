/* A second opinion on every call stack. Preloaded after the profiler, it sees each call that the
 * profiler passes on, and has libunwind walk the stack.
 *
 * witness.stacks gets a line for each distinct stack, leaf first: "SLOT FILE ADDRESS FILE ...",
 * separated by tabs. witness.counts is an array of 32-bit counts of calls, indexed by slot. Both
 * are up to date after each call, so nothing that happens during exit is missed. */
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

#include "case.h"

enum {
    SLOT_COUNT = 1 << 21,
    MAX_DEPTH = 1024
};

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t hashes[SLOT_COUNT];
static uint32_t *counts;
static int stacks_file;

static void create_files(void)
{
    size_t size = SLOT_COUNT * sizeof *counts;
    int counts_file = open("witness.counts", O_RDWR | O_CREAT | O_EXCL, 0600);
    stacks_file = open("witness.stacks", O_WRONLY | O_CREAT | O_EXCL, 0600);
    CHECK(stacks_file >= 0 && ftruncate(counts_file, size) == 0);
    counts = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, counts_file, 0);
    CHECK(counts != MAP_FAILED);
}

static void write_stack(size_t slot, void **addresses, int depth)
{
    static char line[MAX_DEPTH * 512];
    char *end = line + sprintf(line, "%zu", slot);
    for (int i = 0; i < depth; i++) {
        char *call = (char *)addresses[i] - 1;
        struct dl_find_object object;
        CHECK(_dl_find_object(call, &object) == 0);
        struct link_map *module = object.dlfo_link_map;
        end += sprintf(end, "\t%.400s\t%lu", module->l_name, (uintptr_t)call - module->l_addr);
    }
    *end++ = '\n';
    CHECK(write(stacks_file, line, end - line) == end - line);
}

static void count_stack(void)
{
    static void *addresses[MAX_DEPTH];
    int depth = unw_backtrace(addresses, MAX_DEPTH);
    CHECK(depth < MAX_DEPTH);
    uint64_t hash = 1;
    for (int i = 0; i < depth; i++)
        hash = (hash ^ hash >> 29 ^ (uintptr_t)addresses[i]) * 0x9e3779b97f4a7c15;
    size_t slot = (hash >> 32) % SLOT_COUNT;
    while (counts[slot] && hashes[slot] != hash)
        slot = (slot + 1) % SLOT_COUNT;
    hashes[slot] = hash;
    if (counts[slot]++ == 0)
        write_stack(slot, addresses, depth);
}

static void *witness(void *block)
{
    static __thread __attribute__((tls_model("initial-exec"))) volatile bool busy;
    if (!block || busy)
        return block;
    int saved_errno = errno;
    busy = true;
    pthread_mutex_lock(&lock);
    if (!counts)
        create_files();
    count_stack();
    pthread_mutex_unlock(&lock);
    busy = false;
    errno = saved_errno;
    return block;
}

void *malloc(size_t size)
{
    return witness(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return witness(__libc_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
    return witness(__libc_realloc(block, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return witness(__libc_memalign(alignment, size));
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    return (*block = witness(__libc_memalign(alignment, size))) ? 0 : ENOMEM;
}
