#include "base/error.h"

#include <errno.h>

G_DEFINE_QUARK(proclens, proclens_error)

gboolean fail(GError **error, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PROCLENS_ERROR, code, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean fail_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, ERROR_FAILED, "%s: %s", what, cause);
}
