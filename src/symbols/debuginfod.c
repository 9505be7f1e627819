#include "symbols/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <glib.h>

#include "base/late_binding.h"

int debuginfod_fetch(const char *build_id)
{
    const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!servers || !*servers || build_id[strspn(build_id, "0123456789abcdef")])
        return -1;
    /* Linking the library would load curl and its TLS libraries at every start. */
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
    if (!library)
        return -1;
    debuginfod_client *client = LOOK_UP(library, debuginfod_begin)();
    if (!client)
        return -1;
    int fd = LOOK_UP(library, debuginfod_find_debuginfo)(client, (const unsigned char *)build_id, 0,
                                                         NULL);
    LOOK_UP(library, debuginfod_end)(client);
    if (fd < 0)
        return -1;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}
