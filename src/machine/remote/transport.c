#include "machine/remote/transport.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/carried.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "base/text.h"
#include "base/units.h"
#include "machine/remote/address.h"
#include "machine/remote/carrier.h"

#define PATIENCE (60 * SECOND)
#define PATIENCE_WITH_PROMPT (300 * SECOND)
#define LONGEST_BANNER (64 << 10)
#define MOST_SENDINGS 8 /* one for each place that bootstrap.sh tries */
#define STATUS_NOT_FOUND 127

ASSET(bootstrap_script, "bootstrap.sh");

struct whole_transport {
    struct transport transport;
    struct carrier *carrier;
};

static struct carrier *carrier_of(struct transport *transport)
{
    return ((struct whole_transport *)transport)->carrier;
}

/* The talk with bootstrap.sh. */
struct greeting {
    struct transport *transport;
    char mark[24]; /* starts each line of the script's, which tells it from a banner */
    int64_t patience, since;
    size_t heard;
    bool has_prompted;
};

static GString *write_script(const char *mark)
{
    static const char *const architectures[] = {"x86_64", "aarch64"};
    GString *script = g_string_new(NULL);
    g_string_printf(script, "{\n_mark=%s\nchoose() {\ncase $1 in\n", mark);
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
        g_autoptr(GBytes) agent = carried_agent(architectures[i]);
        if (!agent)
            continue;
        g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, agent);
        g_string_append_printf(script, "%s) _hash=%s _size=%zu ;;\n", architectures[i], hash,
                               g_bytes_get_size(agent));
    }
    g_string_append_printf(script, "*) return 1 ;;\nesac\n}\n%s}\n", bootstrap_script);
    return script;
}

static gboolean fail_saying(struct greeting *greeting, const char *what, GError **error)
{
    g_autofree char *complaint = carrier_complaint(carrier_of(greeting->transport));
    return fail(error, ERROR_FAILED, "%s%s%s", what, complaint ? ": " : "", complaint ?: "");
}

static gboolean fail_ended(struct greeting *greeting, GError **error)
{
    int status = carrier_await(carrier_of(greeting->transport));
    g_autofree char *what = status == 128 + SIGINT       ? g_strdup("interrupted")
                            : status == STATUS_NOT_FOUND ? g_strdup("cannot run sh there")
                            : status == 0
                                ? g_strdup("the command ended at once; it has to pass its stdin "
                                           "on to sh, as 'docker exec -i' does")
                                : g_strdup_printf("cannot connect (status %d)", status);
    return fail_saying(greeting, what, error);
}

static gint has_given_up;

void transports_give_up(void)
{
    g_atomic_int_set(&has_given_up, true);
}

/* A command that reads these from a descriptor has them blocked by now. */
static bool is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
           sigismember(&pending, SIGHUP);
}

static gboolean await(struct greeting *greeting, short event, GError **error)
{
    struct pollfd socket = {greeting->transport->socket, event, 0};
    do {
        greeting->has_prompted |= carrier_lend_terminal(carrier_of(greeting->transport));
        int64_t patience = MAX(greeting->patience, greeting->has_prompted * PATIENCE_WITH_PROMPT);
        if (is_interrupted() || g_atomic_int_get(&has_given_up))
            return fail(error, ERROR_FAILED, "interrupted");
        if (clock_now() - greeting->since > patience) {
            g_autofree char *what =
                g_strconcat("no answer in ", unit_format(UNIT_NANOSECONDS, patience).text, NULL);
            return fail_saying(greeting, what, error);
        }
    } while (poll(&socket, 1, 50) <= 0);
    return TRUE;
}

/* If the command has ended, the next read tells. */
static gboolean send_all(struct greeting *greeting, const char *bytes, size_t size, GError **error)
{
    greeting->since = clock_now();
    while (size) {
        if (!await(greeting, POLLOUT, error))
            return FALSE;
        ssize_t sent = send(greeting->transport->socket, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && errno != EAGAIN)
            break;
        bytes += MAX(sent, 0);
        size -= (size_t)MAX(sent, 0);
    }
    return TRUE;
}

/* The script's next line, less its mark. It reads no byte past that, which may be the agent's. */
static gboolean read_line(struct greeting *greeting, GString *line, GError **error)
{
    g_string_truncate(line, 0);
    while (greeting->heard++ < LONGEST_BANNER) {
        char byte;
        if (!await(greeting, POLLIN, error))
            return FALSE;
        if (recv(greeting->transport->socket, &byte, 1, 0) != 1)
            return fail_ended(greeting, error);
        if (byte != '\n') {
            g_string_append_c(line, byte);
        } else if (g_str_has_prefix(line->str, greeting->mark)) {
            g_string_erase(line, 0, (gssize)strlen(greeting->mark));
            return TRUE;
        } else {
            g_string_truncate(line, 0);
        }
    }
    return fail(error, ERROR_FAILED, "it sent %d KiB that are not a shell's answer",
                LONGEST_BANNER >> 10);
}

static gboolean fail_refused(const char *word, const char *rest, GError **error)
{
    g_autoptr(GString) detail = g_string_new(NULL);
    text_append_terminal(detail, rest);
    text_elide_end(detail, 600);
    if (g_str_equal(word, "architecture"))
        return fail(error, ERROR_FAILED,
                    "this proclens has no agent for %s; there are agents for Linux on x86-64 and "
                    "arm64",
                    detail->str);
    if (g_str_equal(word, "place"))
        return fail(error, ERROR_FAILED, "no place for the agent (%s); set TMPDIR there to one",
                    *rest ? detail->str : "there is no /tmp");
    if (g_str_equal(word, "tool"))
        return fail(error, ERROR_FAILED, "it has no '%s', which starting the agent takes",
                    detail->str);
    if (g_str_equal(word, "terminal"))
        return fail(error, ERROR_FAILED,
                    "the command makes a terminal, which garbles bytes; leave out its -t");
    return fail(error, ERROR_FAILED, "its shell answered with nonsense");
}

static gboolean greet(struct greeting *greeting, GError **error)
{
    g_snprintf(greeting->mark, sizeof greeting->mark, "%08x%08x", g_random_int(), g_random_int());
    g_autoptr(GString) script = write_script(greeting->mark), line = g_string_new(NULL);
    if (!send_all(greeting, script->str, script->len, error))
        return FALSE;
    for (int sendings = 0; read_line(greeting, line, error); sendings++) {
        g_auto(GStrv) words = g_strsplit(g_strstrip(line->str), " ", 2);
        const char *word = words[0] ?: "", *rest = words[0] && words[1] ? words[1] : "";
        if (g_str_equal(word, "ready"))
            return TRUE;
        g_autoptr(GBytes) agent =
            g_str_equal(word, "send") && sendings < MOST_SENDINGS ? carried_agent(rest) : NULL;
        if (!agent)
            return fail_refused(word, rest, error);
        if (!send_all(greeting, g_bytes_get_data(agent, NULL), g_bytes_get_size(agent), error))
            return FALSE;
    }
    return FALSE;
}

static struct transport *start(char **command, GError **error)
{
    int socket;
    struct carrier *carrier = carrier_start(command, &socket, error);
    if (!carrier)
        return NULL;
    struct whole_transport *whole = g_new(struct whole_transport, 1);
    *whole = (struct whole_transport){{socket}, carrier};
    return &whole->transport;
}

struct transport *transport_open(const char *host, GError **error)
{
    struct greeting greeting = {.patience = PATIENCE};
    const char *patience = g_getenv("PROCLENS_CONNECT_TIMEOUT");
    if (patience && !unit_parse(UNIT_NANOSECONDS, patience, &greeting.patience, error)) {
        g_prefix_error(error, "PROCLENS_CONNECT_TIMEOUT: ");
        return NULL;
    }
    g_autofree char *address = settings_use_host(host);
    g_auto(GStrv) command = address_command(address, error);
    if (!command)
        return NULL;
    greeting.transport = start(command, error);
    if (greeting.transport && greet(&greeting, error)) {
        carrier_settle(carrier_of(greeting.transport));
        return greeting.transport;
    }
    g_prefix_error(error, "%s: ", host);
    g_clear_pointer(&greeting.transport, transport_free);
    return NULL;
}

char *transport_complaint(struct transport *transport)
{
    /* The reason may come a little after the end of stdout. */
    if (poll(&(struct pollfd){transport->socket, POLLRDHUP, 0}, 1, 0) > 0)
        carrier_await(carrier_of(transport));
    return carrier_complaint(carrier_of(transport));
}

void transport_free(struct transport *transport)
{
    close(transport->socket);
    carrier_free(carrier_of(transport));
    g_free(transport);
}
