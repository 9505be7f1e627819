#include "waits/memory.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/uio.h>

#include "wire/wait_call.h"

static bool copy(int tid, uint64_t address, void *bytes, size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process */
    struct iovec local = {bytes, size}, remote = {(void *)address, size};
    return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool live_memory_read(void *context, uint64_t address, uint64_t *word)
{
    struct live_memory *memory = context;
    uint64_t offset = address % sizeof memory->words, page = address - offset;
    if (!page)
        return false;
    if (offset > sizeof memory->words - sizeof *word)
        return copy(memory->tid, address, word, sizeof *word);
    if (page != memory->page)
        memory->page = copy(memory->tid, page, memory->words, sizeof memory->words) ? page : 0;
    memcpy(word, (const char *)memory->words + offset, sizeof *word);
    return memory->page != 0;
}

int live_memory_mutex_owner(int tid, uint64_t address)
{
    struct mutex_head mutex;
    return copy(tid, address, &mutex, sizeof mutex) ? mutex_owner(&mutex) : 0;
}

/* The file has the call's number and then its arguments, or "running". */
static bool has_left_wait(int tid, uint64_t address)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/syscall", tid), *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) &&
           g_ascii_strtoull(strchrnul(text, ' '), NULL, 16) != address;
}

int live_memory_mutex_blocker(int tid, uint64_t address)
{
    int owner = live_memory_mutex_owner(tid, address);
    return owner && !has_left_wait(tid, address) && live_memory_mutex_owner(tid, address) == owner
               ? owner
               : 0;
}

bool live_memory_is_refused(int tid)
{
    return !copy(tid, 0, &(char){0}, 1) && errno == EPERM;
}
