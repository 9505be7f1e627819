#include "server/library.h"

#include "base/error.h"
#include "base/late_binding.h"

struct http_library http;

gboolean http_library_load(GError **error)
{
    void *library = dlopen("libmicrohttpd.so.12", RTLD_LAZY);
#define FOUND(name) &&(http.name = LOOK_UP(library, MHD_##name))
    return (library HTTP_FUNCTIONS(FOUND)) ||
           fail(error, ERROR_FAILED, "serve needs libmicrohttpd (libmicrohttpd12 in Debian): %s",
                dlerror());
}
