#include "machine/address_space.h"

#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/process.h"

/* kcmp answers 0 for equal, 1 for less and 2 for greater. */
static long compare_spaces(int a, int b)
{
    return syscall(SYS_kcmp, a, b, KCMP_VM, 0, 0);
}

static int order_by_space(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    long order = compare_spaces(a, b);
    if (order < 0)
        return (a > b) - (a < b);
    return order == 1 ? -1 : order != 0;
}

/* Those whose main thread has exited have no address space, and so they all compare equal. */
static bool has_space(int pid)
{
    struct process_stat stat;
    int fd = process_open(pid);
    bool has = fd >= 0 && process_read_stat(fd, &stat) && stat.vm;
    if (fd >= 0)
        close(fd);
    return has;
}

size_t *address_spaces_match(const GArray *pids)
{
    size_t *first = g_new(size_t, pids->len);
    int *all = (int *)pids->data;
    g_autoptr(GTree) spaces = g_tree_new(order_by_space);
    for (size_t i = 0; i < pids->len; i++) {
        first[i] = i;
        if (compare_spaces(all[i], all[i]) != 0)
            continue;
        const int *earlier = g_tree_lookup(spaces, &all[i]);
        if (!earlier)
            g_tree_insert(spaces, &all[i], &all[i]);
        else if (has_space(all[i]))
            first[i] = (size_t)(earlier - all);
    }
    return first;
}
