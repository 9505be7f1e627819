#include "machine/remote/link.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <zstd.h>

#include "base/error.h"
#include "machine/remote/transport.h"

#define PATIENCE_SECONDS 30
#define MOST_WAITING (16 << 20)

struct arrival {
    struct agent_header header;
    uint8_t bytes[];
};

struct pending {
    GQueue arrivals;
    size_t waiting; /* bytes in that queue */
    GCond changed;
};

struct link {
    char *host;
    struct transport *transport;
    struct machine_facts facts;
    gint uses_swap;
    GThread *reader;
    ZSTD_DCtx *unpacker;
    GMutex writing;
    GMutex lock; /* of the rest */
    GCond has_room;
    GHashTable *pending; /* by call */
    uint32_t last_call;
    char *failure;
};

static void wake(void *call G_GNUC_UNUSED, void *pending, void *unused G_GNUC_UNUSED)
{
    g_cond_signal(&((struct pending *)pending)->changed);
}

/* Takes over `why`. Only the first cause counts. */
static void drop(struct link *link, char *why)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->lock);
    if (link->failure)
        g_free(why);
    else
        link->failure = why;
    shutdown(link->transport->socket, SHUT_RDWR);
    g_hash_table_foreach(link->pending, wake, NULL);
    g_cond_broadcast(&link->has_room);
}

void link_reject(struct link *link, const char *what)
{
    drop(link, g_strconcat("its agent sent nonsense: ", what, NULL));
}

static bool receive(struct link *link, void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = recv(link->transport->socket, (char *)buffer + done, size - done, 0);
        if (count > 0) {
            done += (size_t)count;
        } else if (count < 0 && errno == EAGAIN) {
            drop(link, g_strdup_printf("it said nothing for %d s", PATIENCE_SECONDS));
            return false;
        } else if (count == 0 || errno != EINTR) {
            drop(link, transport_complaint(link->transport) ?: g_strdup("the connection closed"));
            return false;
        }
    }
    return true;
}

static struct arrival *unpack(struct link *link, const struct arrival *packed)
{
    uint8_t bytes[AGENT_LARGEST_PIECE + 1];
    ZSTD_inBuffer input = {packed->bytes, packed->header.size, 0};
    ZSTD_outBuffer output = {bytes, sizeof bytes, 0};
    if (ZSTD_isError(ZSTD_decompressStream(link->unpacker, &output, &input)) ||
        input.pos < input.size || output.pos == output.size) {
        link_reject(link, "a piece that does not unpack");
        return NULL;
    }
    struct arrival *arrival = g_malloc(sizeof *arrival + output.pos);
    arrival->header = packed->header;
    arrival->header.size = (uint32_t)output.pos;
    memcpy(arrival->bytes, bytes, output.pos);
    return arrival;
}

static struct arrival *receive_piece(struct link *link)
{
    struct agent_header header;
    if (!receive(link, &header, sizeof header))
        return NULL;
    bool is_packed = header.error & AGENT_PACKED;
    header.error &= ~AGENT_PACKED;
    if (header.size > (is_packed ? AGENT_LARGEST_PACKED : AGENT_LARGEST_PIECE)) {
        link_reject(link, "a piece that is too large");
        return NULL;
    }
    g_autofree struct arrival *arrival = g_malloc(sizeof *arrival + header.size);
    arrival->header = header;
    if (!receive(link, arrival->bytes, header.size))
        return NULL;
    return is_packed ? unpack(link, arrival) : g_steal_pointer(&arrival);
}

/* Takes over `arrival`. False if nobody asked for it. */
static bool deliver(struct link *link, struct arrival *arrival)
{
    if (arrival->header.call == AGENT_OWN_CALL) {
        g_autofree struct arrival *pulse = arrival;
        g_atomic_int_set(&link->uses_swap, pulse->header.size && pulse->bytes[0]);
        return pulse->header.size == 1;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->lock);
    struct pending *pending;
    while ((pending = g_hash_table_lookup(link->pending, GUINT_TO_POINTER(arrival->header.call))) &&
           pending->waiting > MOST_WAITING && !link->failure)
        g_cond_wait(&link->has_room, &link->lock);
    if (!pending || link->failure) {
        g_free(arrival);
        return false;
    }
    pending->waiting += sizeof *arrival + arrival->header.size;
    g_queue_push_tail(&pending->arrivals, arrival);
    g_cond_signal(&pending->changed);
    return true;
}

static bool pass_on_piece(struct link *link)
{
    struct arrival *arrival = receive_piece(link);
    if (arrival && deliver(link, arrival))
        return true;
    link_reject(link, "a reply to no request");
    return false;
}

static void *run_reader(void *link)
{
    while (pass_on_piece(link))
        continue;
    return NULL;
}

#define ENDS_WITH_NUL(text) (memchr(text, '\0', sizeof(text)) != NULL)

static bool are_sound(const struct machine_facts *facts)
{
    return facts->magic == AGENT_MAGIC && facts->page_size >= 4096 && facts->page_size <= 65536 &&
           !(facts->page_size & (facts->page_size - 1)) && facts->ticks_per_second >= 10 &&
           facts->ticks_per_second <= 10000 && facts->own_pid > 0 && ENDS_WITH_NUL(facts->name) &&
           ENDS_WITH_NUL(facts->architecture) && ENDS_WITH_NUL(facts->kernel) &&
           ENDS_WITH_NUL(facts->boot_id);
}

static bool greet(struct link *link)
{
    setsockopt(link->transport->socket, SOL_SOCKET, SO_RCVTIMEO,
               &(struct timeval){.tv_sec = PATIENCE_SECONDS}, sizeof(struct timeval));
    g_autofree struct arrival *first = receive_piece(link);
    if (first && first->header.size == sizeof link->facts)
        memcpy(&link->facts, first->bytes, sizeof link->facts);
    if (are_sound(&link->facts))
        return pass_on_piece(link);
    link_reject(link, "its first words");
    return false;
}

/* Signals are for the threads that expect them. */
static gboolean start_reader(struct link *link, GError **error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    link->reader = g_thread_try_new("link", run_reader, link, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return link->reader != NULL;
}

struct link *link_open(const char *host, GError **error)
{
    struct transport *transport = transport_open(host, error);
    if (!transport)
        return NULL;
    struct link *link = g_new(struct link, 1);
    *link = (struct link){.host = g_strdup(host),
                          .transport = transport,
                          .unpacker = ZSTD_createDCtx(),
                          .pending = g_hash_table_new(NULL, NULL)};
    ZSTD_DCtx_setParameter(link->unpacker, ZSTD_d_windowLogMax, AGENT_WINDOW_BITS);
    if (greet(link) ? start_reader(link, error) : link_check(link, error))
        return link;
    link_free(link);
    return NULL;
}

void link_free(struct link *link)
{
    drop(link, g_strdup("it was closed"));
    g_clear_pointer(&link->reader, g_thread_join);
    transport_free(link->transport);
    ZSTD_freeDCtx(link->unpacker);
    g_hash_table_unref(link->pending);
    g_mutex_clear(&link->writing);
    g_mutex_clear(&link->lock);
    g_cond_clear(&link->has_room);
    g_free(link->failure);
    g_free(link->host);
    g_free(link);
}

const char *link_host(const struct link *link)
{
    return link->host;
}

const struct machine_facts *link_facts(const struct link *link)
{
    return &link->facts;
}

bool link_uses_swap(const struct link *link)
{
    return g_atomic_int_get(&link->uses_swap);
}

gboolean link_check(struct link *link, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->lock);
    return !link->failure ||
           fail(error, ERROR_FAILED, "the link to %s dropped: %s", link->host, link->failure);
}

/* A failure here shows in the reader too, which knows more of its cause. */
static void transmit(struct link *link, const void *bytes, size_t size, int flags)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(link->transport->socket, (const char *)bytes + done, size - done,
                             flags | MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return;
        done += count > 0 ? (size_t)count : 0;
    }
}

static void send_request(struct link *link, uint32_t number, const struct call *call)
{
    guint size = call->body ? call->body->len : 0;
    struct agent_header header = {.size = size, .call = number, .part = (uint16_t)call->request};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->writing);
    transmit(link, &header, sizeof header, size ? MSG_MORE : 0);
    transmit(link, size ? call->body->data : NULL, size, 0);
}

/* What arrived before the link dropped is still handed over. */
static struct arrival *await_piece(struct link *link, struct pending *pending)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->lock);
    while (!pending->arrivals.length && !link->failure)
        g_cond_wait(&pending->changed, &link->lock);
    struct arrival *arrival = g_queue_pop_head(&pending->arrivals);
    if (pending->waiting > MOST_WAITING)
        g_cond_broadcast(&link->has_room);
    pending->waiting -= arrival ? sizeof *arrival + arrival->header.size : 0;
    return arrival;
}

static int take_reply(struct link *link, struct pending *pending, const struct call *call)
{
    for (uint64_t total = 0;;) {
        g_autofree struct arrival *arrival = await_piece(link, pending);
        if (!arrival)
            return ENOLINK;
        const struct agent_header *header = &arrival->header;
        if (header->part == AGENT_END)
            return header->error;
        struct piece piece = {header->item, header->part, header->error,
                              cursor_over(arrival->bytes, header->size)};
        bool is_too_long = (total += sizeof *header + header->size) > call->most_bytes;
        if (is_too_long || !call->handle || !call->handle(call->context, &piece)) {
            link_reject(link, is_too_long ? "a reply past its limit" : "a malformed reply");
            return ENOLINK;
        }
    }
}

int link_call(struct link *link, const struct call *call)
{
    if (call->body && call->body->len > AGENT_LARGEST_REQUEST)
        return E2BIG;
    struct pending pending = {0};
    g_mutex_lock(&link->lock);
    uint32_t number = link->last_call = link->last_call % UINT32_MAX + 1;
    g_hash_table_insert(link->pending, GUINT_TO_POINTER(number), &pending);
    g_mutex_unlock(&link->lock);

    send_request(link, number, call);
    int error = take_reply(link, &pending, call);

    g_mutex_lock(&link->lock);
    g_hash_table_remove(link->pending, GUINT_TO_POINTER(number));
    g_cond_broadcast(&link->has_room);
    g_mutex_unlock(&link->lock);
    g_queue_clear_full(&pending.arrivals, g_free);
    g_cond_clear(&pending.changed);
    return error;
}
