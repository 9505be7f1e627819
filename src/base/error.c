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

enum error_code error_code_of_errno(int cause)
{
    return cause == ENOSPC || cause == EDQUOT ? ERROR_NO_SPACE : ERROR_FAILED;
}

gboolean fail_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, error_code_of_errno(cause), "%s: %s", what, g_strerror(cause));
}
