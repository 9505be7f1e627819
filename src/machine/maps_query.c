#include "machine/maps_query.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "machine/pagemap.h"
#include "machine/smaps.h"

/* The interface of Linux 6.11, which older headers lack. */
struct query {
    uint64_t size, flags, address;
    uint64_t start, end, protection, page_size, offset, inode;
    uint32_t major, minor, name_size, build_id_size;
    uint64_t name, build_id;
};

#define QUERY_IOCTL _IOWR('f', 17, struct query)
#define QUERY_OR_NEXT 0x10

enum query_protection {
    QUERY_READ = 1,
    QUERY_WRITE = 2,
    QUERY_EXECUTE = 4,
    QUERY_SHARED = 8,
};

/* `name` has PATH_MAX bytes, or is NULL. */
static bool ask(int fd, uint64_t address, struct query *query, char *name)
{
    *query = (struct query){.size = sizeof *query,
                            .flags = QUERY_OR_NEXT,
                            .address = address,
                            .name_size = name ? PATH_MAX : 0,
                            .name = (uintptr_t)name};
    if (name)
        *name = '\0';
    return ioctl(fd, QUERY_IOCTL, query) == 0;
}

/* Paths are the costly part, so the later segments of a library take the name of the first. */
static bool ask_next(int fd, struct query *query, char *name)
{
    struct query last = *query;
    if (last.inode && !(last.protection & (QUERY_WRITE | QUERY_SHARED))) {
        if (!ask(fd, last.end, query, NULL))
            return false;
        if (query->inode == last.inode && query->major == last.major &&
            query->minor == last.minor && query->start == last.end && query->offset)
            return true;
    }
    return ask(fd, last.end, query, name);
}

static struct mapping describe(int process_fd, const struct query *query, const char *name)
{
    const char protection[] = {query->protection & QUERY_READ ? 'r' : '-',
                               query->protection & QUERY_WRITE ? 'w' : '-',
                               query->protection & QUERY_EXECUTE ? 'x' : '-',
                               query->protection & QUERY_SHARED ? 's' : 'p', '\0'};
    struct mapping mapping = {.start = query->start,
                              .end = query->end,
                              .offset = query->offset,
                              .device = makedev(query->major, query->minor),
                              .inode = query->inode,
                              .protection = g_strdup(protection)};
    smaps_complete(process_fd, &mapping, name);
    return mapping;
}

/* [vsyscall] is in the text of every 64-bit process or of none, and is no answer to a query. */
static void *find_gate(void *unused G_GNUC_UNUSED)
{
    static struct query gate;
    int own_fd = open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GArray) own = smaps_read(own_fd, false, NULL);
    close(own_fd);
    const struct mapping *last = own ? &g_array_index(own, struct mapping, own->len - 1) : NULL;
    if (!last || last->start < PAGEMAP_KERNEL_HALF)
        return NULL;
    gate = (struct query){.start = last->start,
                          .end = last->end,
                          .protection = QUERY_EXECUTE | (*last->protection == 'r')};
    return &gate;
}

GArray *maps_query(int process_fd, GError **error)
{
    if (process_is_remote(process_fd))
        return smaps_read(process_fd, false, error);
    static GOnce once = G_ONCE_INIT;
    const struct query *gate = g_once(&once, find_gate, NULL);
    g_autoptr(GArray) mappings = mappings_new();
    int fd = openat(process_fd, "maps", O_RDONLY | O_CLOEXEC);
    struct query query = {0};
    char name[PATH_MAX];
    uint64_t end = 0;
    for (; ask_next(fd, &query, name); end = query.end) {
        /* A mapping may have grown downwards, or been joined to the one before. */
        query.offset += query.inode ? MAX(query.start, end) - query.start : 0;
        query.start = MAX(query.start, end);
        struct mapping mapping = describe(process_fd, &query, name);
        g_array_append_val(mappings, mapping);
    }
    bool complete = errno == ENOENT && mappings->len;
    if (fd >= 0)
        close(fd);
    if (!complete)
        return smaps_read(process_fd, false, error);
    if (gate && end > UINT32_MAX) {
        struct mapping mapping = describe(process_fd, gate, "[vsyscall]");
        g_array_append_val(mappings, mapping);
    }
    return g_steal_pointer(&mappings);
}
