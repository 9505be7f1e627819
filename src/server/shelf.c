#include "server/shelf.h"

#include <fcntl.h>

#include "base/error.h"

struct shelf {
    GMutex lock;
};

struct shelf *shelf_new(char *const *files G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return g_new0(struct shelf, 1);
}

void shelf_free(struct shelf *shelf)
{
    g_free(shelf);
}

int shelf_open_scratch(struct shelf *shelf G_GNUC_UNUSED, GError **error)
{
    int fd = open(g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        fail_errno(error, "cannot make a file in %s", g_get_tmp_dir());
    return fd;
}
