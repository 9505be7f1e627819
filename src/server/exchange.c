#include "server/exchange.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "server/shelf.h"
#include "view/json.h"

#define LARGEST_JSON ((uint64_t)64 << 10)
/* An SVG that is opened by itself has a style sheet of its own, and no script. */
#define PICTURE_POLICY "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"

struct exchange {
    struct reception *reception;
    struct MHD_Connection *connection;
    const struct route *route;
    char **parts;
    struct request request;
    GString *body; /* of BODY_JSON */
    uint64_t body_size;
    GError *failure; /* while the body came; the rest of it is dropped */
};

static struct reply reply_make(unsigned status)
{
    return (struct reply){status, .output.text = g_string_new(NULL), .file_fd = -1};
}

static void reply_clear(struct reply *reply)
{
    if (reply->output.text)
        g_string_free(reply->output.text, TRUE);
    if (reply->file_fd >= 0)
        close(reply->file_fd);
    g_clear_pointer(&reply->output.warnings, g_ptr_array_unref);
    g_free(reply->download_name);
}

/* Takes the reply's body, if it succeeds. */
static struct MHD_Response *response_new(struct reply *reply)
{
    struct stat status;
    struct MHD_Response *response = NULL;
    GString *text = reply->output.text;
    if (reply->file_fd < 0) {
        response =
            http.create_response_from_buffer_with_free_callback(text->len, text->str, g_free);
        if (response)
            g_string_free(g_steal_pointer(&reply->output.text), FALSE);
    } else if (fstat(reply->file_fd, &status) == 0) {
        response = http.create_response_from_fd64(status.st_size, reply->file_fd);
        if (response)
            reply->file_fd = -1;
    }
    return response;
}

static enum MHD_Result send_reply(const struct exchange *exchange, struct reply *reply)
{
    struct MHD_Response *response = response_new(reply);
    if (!response)
        return MHD_NO;
    g_autofree char *name = g_uri_escape_string(reply->download_name ?: "", NULL, FALSE);
    g_autofree char *disposition = g_strconcat("attachment; filename*=UTF-8''", name, NULL);
    bool is_picture = g_str_has_prefix(reply->media_type ?: "", "image/svg+xml");
    const char *const headers[][2] = {
        {"Content-Type", reply->media_type ?: "application/json"},
        {"Content-Security-Policy", is_picture ? PICTURE_POLICY : exchange->reception->policy},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cross-Origin-Opener-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
        {"Content-Disposition", reply->download_name ? disposition : NULL},
        {"WWW-Authenticate", reply->status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        if (headers[i][1])
            http.add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = http.queue_response(exchange->connection, reply->status, response);
    http.destroy_response(response);
    return result;
}

static enum MHD_Result refuse(const struct exchange *exchange, unsigned status, const char *reason)
{
    CLEARED(reply) reply = reply_make(status);
    json_append_string(reply.output.text, "{\"error\":", reason);
    g_string_append(reply.output.text, "}\n");
    return send_reply(exchange, &reply);
}

static enum MHD_Result send_error(const struct exchange *exchange, const GError *error)
{
    static const unsigned statuses[] = {
        [ERROR_USAGE] = MHD_HTTP_BAD_REQUEST,
        [ERROR_ABSENT] = MHD_HTTP_NOT_FOUND,
        [ERROR_GONE] = MHD_HTTP_GONE,
        [ERROR_DENIED] = MHD_HTTP_FORBIDDEN,
        [ERROR_BUSY] = MHD_HTTP_TOO_MANY_REQUESTS,
        [ERROR_TOO_LARGE] = MHD_HTTP_CONTENT_TOO_LARGE,
        [ERROR_NO_SPACE] = MHD_HTTP_INSUFFICIENT_STORAGE,
        [ERROR_UNREACHABLE] = MHD_HTTP_BAD_GATEWAY,
    };
    bool is_ours = error->domain == PROCLENS_ERROR && (size_t)error->code < G_N_ELEMENTS(statuses);
    return refuse(exchange, (is_ours ? statuses[error->code] : 0) ?: MHD_HTTP_UNPROCESSABLE_CONTENT,
                  error->message);
}

static const char *header_of(const struct exchange *exchange, const char *name)
{
    return http.lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

static gboolean check_size(const struct route *route, uint64_t size, GError **error)
{
    uint64_t limit = route->body_limit ?: LARGEST_JSON;
    return size <= limit || fail(error, ERROR_TOO_LARGE, "the body is over the limit of %s",
                                 unit_format(UNIT_BYTES, (int64_t)limit).text);
}

/* What is refused here is refused before its body is read. */
static enum MHD_Result take_head(struct exchange *exchange, const char *method)
{
    struct credentials credentials = {
        header_of(exchange, "Host"), header_of(exchange, "Origin"),
        header_of(exchange, "Authorization"),
        http.lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, "token")};
    bool is_other_method;
    exchange->route =
        route_find(method, exchange->parts, exchange->request.words, &is_other_method);
    const char *reason;
    unsigned status = guard_check(&exchange->reception->guard, &credentials,
                                  route_is_for_scrapers(exchange->route), &reason);
    if (status)
        return refuse(exchange, status, reason);
    strangers_forget(&exchange->reception->strangers, exchange->connection);
    if (!exchange->route)
        return is_other_method
                   ? refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this path takes another method")
                   : refuse(exchange, MHD_HTTP_NOT_FOUND, "there is nothing at this path");
    uint64_t size = g_ascii_strtoull(header_of(exchange, "Content-Length") ?: "0", NULL, 10);
    if (check_size(exchange->route, size, &exchange->failure) && exchange->route->body == BODY_FILE)
        exchange->request.body_fd =
            shelf_open_scratch(exchange->reception->site.shelf, &exchange->failure);
    return exchange->failure ? send_error(exchange, exchange->failure) : MHD_YES;
}

static void take_body(struct exchange *exchange, const char *data, size_t size)
{
    exchange->body_size += size;
    if (exchange->failure || !check_size(exchange->route, exchange->body_size, &exchange->failure))
        return;
    if (exchange->route->body != BODY_FILE) {
        g_string_append_len(exchange->body, data, (gssize)size);
        return;
    }
    for (ssize_t written; size && !exchange->failure; data += written, size -= written)
        if ((written = write(exchange->request.body_fd, data, size)) < 0)
            fail_errno(&exchange->failure, "cannot store the file");
    /* A full disk gets its room back now, and not when the rest has come. */
    if (exchange->failure) {
        close(exchange->request.body_fd);
        exchange->request.body_fd = -1;
    }
}

static json_t *parse_body(const GString *body, GError **error)
{
    json_error_t problem = {0};
    json_t *json = body->len ? json_loadb(body->str, body->len, JSON_REJECT_DUPLICATES, &problem)
                             : json_object();
    if (json_is_object(json))
        return json;
    if (json)
        fail(error, ERROR_USAGE, "the body is not a JSON object");
    else
        fail(error, ERROR_USAGE, "the body is not JSON: line %d, column %d: %s", problem.line,
             problem.column, problem.text);
    json_decref(json);
    return NULL;
}

static enum MHD_Result add_parameter(void *parameters, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                     const char *name, const char *value)
{
    if (!g_str_equal(name, "token"))
        parameters_add(parameters, name, value ?: "");
    return MHD_YES;
}

static enum MHD_Result answer(struct exchange *exchange)
{
    json_auto_t *json = exchange->route->body == BODY_JSON && !exchange->failure
                            ? parse_body(exchange->body, &exchange->failure)
                            : NULL;
    if (exchange->failure)
        return send_error(exchange, exchange->failure);
    OWNED(parameters) parameters = parameters_new();
    http.get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, add_parameter,
                               parameters);
    exchange->request.path = exchange->route->path;
    exchange->request.parameters = parameters;
    exchange->request.json = json;
    lseek(exchange->request.body_fd, 0, SEEK_SET);
    CLEARED(reply) reply = reply_make(MHD_HTTP_OK);
    if (exchange->route->handle(&exchange->request, &reply, &exchange->failure))
        return send_reply(exchange, &reply);
    return send_error(exchange, exchange->failure);
}

enum MHD_Result exchange_go_on(void *context, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version G_GNUC_UNUSED,
                               const char *data, size_t *size, void **state)
{
    struct reception *reception = context;
    struct exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = g_new(struct exchange, 1);
        *exchange = (struct exchange){reception, connection, .parts = g_strsplit(path, "/", -1),
                                      .request = {&reception->site, .body_fd = -1},
                                      .body = g_string_new(NULL)};
        return take_head(exchange, method);
    }
    if (!*size)
        return answer(exchange);
    take_body(exchange, data, *size);
    *size = 0;
    /* No reply can be sent in mid-body, so one without end gets its connection closed. */
    return g_error_matches(exchange->failure, PROCLENS_ERROR, ERROR_TOO_LARGE) &&
                   !check_size(exchange->route, exchange->body_size / 2, NULL)
               ? MHD_NO
               : MHD_YES;
}

void exchange_end(void *context G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
                  void **state, enum MHD_RequestTerminationCode cause G_GNUC_UNUSED)
{
    struct exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    if (exchange->request.body_fd >= 0)
        close(exchange->request.body_fd);
    g_strfreev(exchange->parts);
    g_string_free(exchange->body, TRUE);
    g_clear_error(&exchange->failure);
    g_free(exchange);
}
