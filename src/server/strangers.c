#include "server/strangers.h"

#include <sys/socket.h>

#define MOST_STRANGERS (MOST_CONNECTIONS / 2)

void strangers_forget(struct strangers *strangers, struct MHD_Connection *connection)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&strangers->lock);
    g_queue_remove(&strangers->connections, connection);
}

/* The library tells of a connection's end before it closes the socket. */
void strangers_notice(void *context, struct MHD_Connection *connection, void **state G_GNUC_UNUSED,
                      enum MHD_ConnectionNotificationCode event)
{
    struct strangers *strangers = context;
    if (event != MHD_CONNECTION_NOTIFY_STARTED) {
        strangers_forget(strangers, connection);
        return;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&strangers->lock);
    g_queue_push_tail(&strangers->connections, connection);
    if (strangers->connections.length <= MOST_STRANGERS)
        return;
    struct MHD_Connection *oldest = g_queue_pop_head(&strangers->connections);
    shutdown(http.get_connection_info(oldest, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
             SHUT_RDWR);
}
