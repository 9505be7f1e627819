#include "server/store.h"

#include <fcntl.h>

#include "base/error.h"

struct store {
    GMutex lock;
};

struct store *store_new(char *const *files G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return g_new0(struct store, 1);
}

void store_free(struct store *store)
{
    g_free(store);
}

int store_open_scratch(struct store *store G_GNUC_UNUSED, GError **error)
{
    int fd = open(g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        fail_errno(error, "cannot make a file in %s", g_get_tmp_dir());
    return fd;
}
