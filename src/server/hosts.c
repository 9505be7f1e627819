#include "server/hosts.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"

/* Each has a thread, and a dead machine must not take them all. */
#define MOST_VISITS 24

/* A name that is saved again with another address is another host. */
struct host {
    struct hosts *hosts;
    char *name, *address;
    struct watch *watch; /* NULL without a connection */
    char *failure;       /* of the last attempt, or of the last connection */
    bool is_connecting;
    unsigned visits;
    int64_t last_use;
};

struct hosts {
    struct watch *here;
    struct machine *given;
    int64_t idle_time;
    GThread *closer;
    GMutex lock; /* of the rest, and of what changes in each host */
    GCond changed;
    GPtrArray *list;
    bool is_ending;
};

static void host_free(void *item)
{
    struct host *host = item;
    g_clear_pointer(&host->watch, watch_free);
    g_free(host->name);
    g_free(host->address);
    g_free(host->failure);
    g_free(host);
}

static struct host *look_up(const struct hosts *hosts, const char *name, const char *address)
{
    for (size_t i = 0; i < hosts->list->len; i++) {
        struct host *host = hosts->list->pdata[i];
        if (g_str_equal(host->name, name) && g_str_equal(host->address, address))
            return host;
    }
    return NULL;
}

static struct host *enter(struct hosts *hosts, const struct device *device)
{
    struct host *host = look_up(hosts, host_name_of(device), device->address);
    if (host)
        return host;
    host = g_new(struct host, 1);
    *host =
        (struct host){hosts, g_strdup(host_name_of(device)), .address = g_strdup(device->address)};
    g_ptr_array_add(hosts->list, host);
    return host;
}

/* Gives the watch of a link that has dropped. Freeing it can take a while, so not under the lock.
 */
static struct watch *take_dropped(struct host *host)
{
    g_autoptr(GError) cause = NULL;
    if (!host->watch || machine_check(watch_machine(host->watch), &cause))
        return NULL;
    host->failure = g_strdup(cause->message);
    return g_steal_pointer(&host->watch);
}

static struct watch *take_unused(const struct hosts *hosts)
{
    for (size_t i = 0; i < hosts->list->len; i++) {
        struct host *host = hosts->list->pdata[i];
        struct watch *dropped = take_dropped(host);
        if (dropped)
            return dropped;
        if (host->watch && !host->visits && watch_machine(host->watch) != hosts->given &&
            clock_now() - host->last_use > hosts->idle_time)
            return g_steal_pointer(&host->watch);
    }
    return NULL;
}

static void *close_unused(void *context)
{
    struct hosts *hosts = context;
    g_mutex_lock(&hosts->lock);
    while (!hosts->is_ending) {
        struct watch *unused = take_unused(hosts);
        if (!unused) {
            int64_t pause = MAX(hosts->idle_time / 10, 10 * MILLISECOND);
            g_cond_wait_until(&hosts->changed, &hosts->lock, g_get_monotonic_time() + pause / 1000);
            continue;
        }
        g_mutex_unlock(&hosts->lock);
        watch_free(unused);
        g_mutex_lock(&hosts->lock);
    }
    g_mutex_unlock(&hosts->lock);
    return NULL;
}

struct hosts *hosts_new(struct machine *given)
{
    struct hosts *hosts = g_new(struct hosts, 1);
    *hosts = (struct hosts){watch_new(machine_here()), machine_ref(given), 300 * SECOND,
                            .list = g_ptr_array_new_with_free_func(host_free)};
    const char *idle_time = g_getenv("PROCLENS_IDLE_TIMEOUT"), *name = machine_host(given);
    if (idle_time)
        unit_parse(UNIT_NANOSECONDS, idle_time, &hosts->idle_time, NULL);
    DEVICE device = {0};
    if (name && host_name_find(name, name, true, &device, NULL))
        enter(hosts, &device)->watch = watch_new(given);
    return hosts;
}

void hosts_free(struct hosts *hosts)
{
    g_mutex_lock(&hosts->lock);
    hosts->is_ending = true;
    g_cond_broadcast(&hosts->changed);
    g_mutex_unlock(&hosts->lock);
    g_clear_pointer(&hosts->closer, g_thread_join);
    g_ptr_array_unref(hosts->list);
    watch_free(hosts->here);
    machine_free(hosts->given);
    g_free(hosts);
}

const char *hosts_given(const struct hosts *hosts)
{
    return machine_host(hosts->given);
}

/* It lets go of the lock meanwhile. */
static void make_connection(struct host *host)
{
    struct hosts *hosts = host->hosts;
    struct watch *dropped = take_dropped(host);
    if (host->watch)
        return;
    host->is_connecting = true;
    g_mutex_unlock(&hosts->lock);
    g_clear_pointer(&dropped, watch_free);
    g_autoptr(GError) failure = NULL;
    OWNED(machine) machine = machine_connect(host->name, &failure);
    g_mutex_lock(&hosts->lock);
    host->is_connecting = false;
    host->watch = machine ? watch_new(machine) : NULL;
    g_free(host->failure);
    host->failure = machine ? NULL : g_strdup(failure->message);
    hosts->closer = hosts->closer ?: g_thread_try_new("closer", close_unused, hosts, NULL);
    g_cond_broadcast(&hosts->changed);
}

static struct visit *visit_new(struct host *host, struct watch *watch)
{
    struct visit visit = {host, host ? host->name : THIS_HOST, watch_ref(watch),
                          watch_machine(watch)};
    return g_memdup2(&visit, sizeof visit);
}

static struct visit *visit_host(struct host *host, GError **error)
{
    if (host->visits >= MOST_VISITS) {
        fail(error, ERROR_BUSY, "%d requests are waiting for %s already", MOST_VISITS, host->name);
        return NULL;
    }
    host->visits++;
    if (!host->is_connecting)
        make_connection(host);
    while (host->is_connecting)
        g_cond_wait(&host->hosts->changed, &host->hosts->lock);
    if (host->watch)
        return visit_new(host, host->watch);
    host->visits--;
    fail(error, ERROR_UNREACHABLE, "%s", host->failure);
    return NULL;
}

static bool is_connected(struct hosts *hosts, const char *address)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hosts->lock);
    const struct host *host = look_up(hosts, address, address);
    return host && host->watch;
}

struct visit *hosts_visit(struct hosts *hosts, const char *name, GError **error)
{
    if (!name || g_str_equal(name, THIS_HOST))
        return visit_new(NULL, hosts->here);
    DEVICE device = {0};
    if (!host_name_find(name, hosts_given(hosts), is_connected(hosts, name), &device, error))
        return NULL;
    g_mutex_lock(&hosts->lock);
    struct visit *visit = visit_host(enter(hosts, &device), error);
    g_mutex_unlock(&hosts->lock);
    if (visit)
        machine_read_settings(visit->machine);
    return visit;
}

static void count_visit(struct host *host, int change)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host->hosts->lock);
    host->visits += change;
    host->last_use = clock_now();
}

struct visit *visit_copy(const struct visit *visit)
{
    if (visit->host)
        count_visit(visit->host, 1);
    return visit_new(visit->host, visit->watch);
}

void visit_free(struct visit *visit)
{
    if (visit->host)
        count_visit(visit->host, -1);
    watch_free(visit->watch);
    g_free(visit);
}

gboolean visit_conclude(const struct visit *visit, gboolean is_done, GError **error)
{
    if (machine_check(visit->machine, error))
        return is_done;
    if (error)
        (*error)->code = ERROR_UNREACHABLE;
    return FALSE;
}

struct connection hosts_peek(struct hosts *hosts, const struct device *device)
{
    if (!device->host)
        return (struct connection){"connected", .machine = machine_here()};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hosts->lock);
    const struct host *host = look_up(hosts, host_name_of(device), device->address);
    g_autoptr(GError) cause = NULL;
    if (!host || host->is_connecting)
        return (struct connection){.state = host ? "connecting" : NULL};
    if (host->watch && machine_check(watch_machine(host->watch), &cause))
        return (struct connection){"connected", .machine = machine_ref(watch_machine(host->watch))};
    const char *failure = cause ? cause->message : host->failure;
    return (struct connection){failure ? "failed" : NULL, .failure = g_strdup(failure)};
}
