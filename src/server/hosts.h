/*
 * The server's connections to machines. One is made on first use, is shared, ends when it has been
 * idle, and is made again after it has dropped. Nothing waits for a machine under the common lock.
 * Any thread may call these.
 */
#pragma once

#include "server/host_names.h"
#include "server/watch.h"

struct hosts;

/* `given` is that of serve --host, or this one. It stays connected, as it may have taken a
 * password.
 */
struct hosts *hosts_new(struct machine *given);
/* All visits have ended by then. */
void hosts_free(struct hosts *hosts);

/* Its address or name, or NULL. */
const char *hosts_given(const struct hosts *hosts);

/* The use of a machine by a request or a job. It keeps the connection open. */
struct visit {
    struct host *host; /* NULL for this machine */
    const char *name;  /* in requests */
    struct watch *watch;
    struct machine *machine;
};

/*
 * `name` is a request's, and NULL is this machine. It connects, or waits for the attempt that is
 * under way. Fails with ERROR_ABSENT, ERROR_UNREACHABLE, or ERROR_BUSY if many wait for that
 * machine.
 */
struct visit *hosts_visit(struct hosts *hosts, const char *name, GError **error);
struct visit *visit_copy(const struct visit *visit);
void visit_free(struct visit *visit);
DEFINE_OWNED(visit)

/* Gives `is_done`, unless the link has dropped: what was read is then void (ERROR_UNREACHABLE). */
gboolean visit_conclude(const struct visit *visit, gboolean is_done, GError **error);

/* What is known of a device without connecting. The caller frees both pointers. */
struct connection {
    const char *state;       /* "connected", "connecting", "failed", or NULL */
    struct machine *machine; /* if connected */
    char *failure;           /* if failed */
};

struct connection hosts_peek(struct hosts *hosts, const struct device *device);
