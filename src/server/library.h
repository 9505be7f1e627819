/* libmicrohttpd, which is loaded late: it brings GnuTLS, and that would slow every other command.
 */
#pragma once

#include <glib.h>
#include <microhttpd.h>

/* clang-format off */
#define HTTP_FUNCTIONS(X)                                                                          \
    X(start_daemon) X(stop_daemon) X(lookup_connection_value) X(get_connection_values)             \
    X(create_response_from_buffer_with_free_callback) X(create_response_from_fd64)                 \
    X(add_response_header) X(queue_response) X(destroy_response) X(get_connection_info)
/* clang-format on */

extern struct http_library {
#define MEMBER(name) typeof(MHD_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    HTTP_FUNCTIONS(MEMBER)
#undef MEMBER
} http;

gboolean http_library_load(GError **error);
