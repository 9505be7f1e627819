#include "server/server.h"

#include <netdb.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/limit.h"
#include "jobs/job.h"
#include "server/exchange.h"
#include "server/jobs.h"
#include "server/scrapes.h"
#include "server/shelf.h"
#include "view/page.h"

#define IDLE_SECONDS 30U
#define LARGEST_HEAD ((size_t)64 << 10)
#define THREAD_STACK ((size_t)8 << 20)

/* One address that the server listens on. */
struct door {
    int fd;
    struct reception reception;
    struct MHD_Daemon *daemon;
    char *url;
};

struct server {
    struct door all, scrapers;
};

/* ADDR:PORT, [ADDR]:PORT, or only a port, which is then one of loopback. */
static struct addrinfo *resolve(const char *option, const char *text, GError **error)
{
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    g_autofree char *host = g_strndup(text, colon ? colon - text : 0);
    g_strstrip(g_strdelimit(host, "[]", ' '));
    if (!g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL)) {
        fail(error, ERROR_USAGE, "%s: '%s' is not ADDR:PORT, such as 127.0.0.1:8080", option, text);
        return NULL;
    }
    struct addrinfo *found = NULL, hints = {.ai_socktype = SOCK_STREAM};
    int code = getaddrinfo(*host ? host : "127.0.0.1", port, &hints, &found);
    if (code)
        fail(error, ERROR_USAGE, "%s: %s: %s", option, host, gai_strerror(code));
    return found;
}

static int listen_at(const char *option, const char *text, GError **error)
{
    struct addrinfo *address = resolve(option, text, error);
    if (!address)
        return -1;
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, SOMAXCONN)) {
        fail_errno(error, "cannot listen on %s", text);
        close(fd);
        fd = -1;
    }
    freeaddrinfo(address);
    return fd;
}

/* As it is written in a URL. A server on every address is on loopback too. */
static char *authority_of(int fd)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(fd, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    if (address.ss_family == AF_INET6)
        return g_strdup_printf("[%s]:%s", g_str_equal(host, "::") ? "::1" : host, port);
    return g_strdup_printf("%s:%s", g_str_equal(host, "0.0.0.0") ? "127.0.0.1" : host, port);
}

static void site_open(struct site *site, const struct server_options *options)
{
    site->shelf = shelf_new(options->files, options->recordings);
    site->hosts = hosts_new(options->machine);
    site->jobs = jobs_new(site->shelf);
    site->scrapes = scrapes_new();
}

/* What follows the page's URL. */
static char *first_place(const struct site *site)
{
    if (!hosts_given(site->hosts))
        return g_strdup(shelf_first_place(site->shelf));
    g_autofree char *host = g_uri_escape_string(hosts_given(site->hosts), NULL, FALSE);
    return g_strconcat("#/machine?host=", host, NULL);
}

static void site_close(struct site *site)
{
    g_clear_pointer(&site->scrapes, scrapes_free);
    g_clear_pointer(&site->jobs, jobs_free);
    g_clear_pointer(&site->hosts, hosts_free);
    g_clear_pointer(&site->shelf, shelf_free);
}

/* The daemon takes over the socket. */
static gboolean door_open(struct door *door, const char *authority, GError **error)
{
    struct reception *reception = &door->reception;
    g_autofree char *policy = page_policy();
    reception->policy = g_strconcat(policy, "; frame-ancestors 'none'", NULL);
    door->daemon = http.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        exchange_go_on, reception, MHD_OPTION_LISTEN_SOCKET, door->fd, MHD_OPTION_NOTIFY_COMPLETED,
        exchange_end, reception, MHD_OPTION_NOTIFY_CONNECTION, strangers_notice,
        &reception->strangers, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        LARGEST_HEAD, MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK, MHD_OPTION_END);
    return door->daemon || fail_errno(error, "cannot serve on %s", authority);
}

static void door_close(struct door *door)
{
    if (door->daemon)
        http.stop_daemon(door->daemon);
    else if (door->fd >= 0)
        close(door->fd);
    guard_clear(&door->reception.guard);
    g_free(door->reception.policy);
    g_free(door->url);
}

static gboolean serve_all(struct door *door, const struct server_options *options, GError **error)
{
    struct reception *reception = &door->reception;
    door->fd = listen_at("--listen", options->listen ?: "0", error);
    if (door->fd < 0)
        return FALSE;
    g_autofree char *authority = authority_of(door->fd);
    if (!guard_init(&reception->guard, options, authority, error))
        return FALSE;
    site_open(&reception->site, options);
    g_autofree char *place = first_place(&reception->site);
    g_autofree char *token = g_uri_escape_string(reception->guard.token, NULL, FALSE);
    door->url = g_strdup_printf("http://%s/?token=%s%s", authority, token, place);
    return door_open(door, authority, error);
}

static gboolean serve_scrapers(struct server *server, const char *address, GError **error)
{
    struct door *door = &server->scrapers;
    door->fd = listen_at("--scrape-listen", address, error);
    if (door->fd < 0)
        return FALSE;
    g_autofree char *authority = authority_of(door->fd);
    door->reception.guard = guard_for_scrapers(&server->all.reception.guard);
    door->reception.site.scrapes = server->all.reception.site.scrapes;
    door->url = g_strdup_printf("http://%s/metrics", authority);
    return door_open(door, authority, error);
}

struct server *server_start(const struct server_options *options, GError **error)
{
    limit_raise(RLIMIT_NOFILE);
    OWNED(server) server = g_new0(struct server, 1);
    server->all.fd = server->scrapers.fd = -1;
    if (!http_library_load(error) || !serve_all(&server->all, options, error) ||
        (options->scrape_listen && !serve_scrapers(server, options->scrape_listen, error)))
        return NULL;
    return g_steal_pointer(&server);
}

void server_free(struct server *server)
{
    door_close(&server->scrapers);
    door_close(&server->all);
    site_close(&server->all.reception.site);
    g_free(server);
}

const char *server_url(const struct server *server)
{
    return server->all.url;
}

const char *server_scrape_url(const struct server *server)
{
    return server->scrapers.url;
}
