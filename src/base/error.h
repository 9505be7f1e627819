/* base/ holds what every folder needs: errors, units, text, progress, a byte cursor and assets. */
#pragma once

#include <glib.h>

/* A message is one line for the user, in lower case, that names the file, the place and the cause.
 */
#define PROCLENS_ERROR (proclens_error_quark())
GQuark proclens_error_quark(void);

enum error_code {
    ERROR_FAILED,         /* the work could not be done */
    ERROR_USAGE,          /* the user asked for something that makes no sense */
    ERROR_COMMAND_ABSENT, /* the command to record was not found */
    ERROR_COMMAND_UNFIT,  /* it was found, and could not be run */
    /* For the command line these are ERROR_FAILED. The server gives each its own status. */
    ERROR_ABSENT, /* what was named never existed */
    ERROR_GONE,   /* it did, and does not any more */
    ERROR_DENIED,
    ERROR_BUSY,
    ERROR_TOO_LARGE,
    ERROR_NO_SPACE,
    ERROR_UNREACHABLE, /* another machine does not answer */
};

enum error_code error_code_of_errno(int cause);

/* Both set `error` and return false, so that a caller can `return fail(...)`. */
gboolean fail(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* An error whose message ends with the text of errno. */
gboolean fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
