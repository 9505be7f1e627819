/*
 * Connections that have not shown the token yet. Anyone can open those and keep them, so when there
 * are too many the oldest is cut off, and one that has the token always finds room.
 */
#pragma once

#include "server/library.h"

#define MOST_CONNECTIONS 256U

/* All zero is a valid start. */
struct strangers {
    GMutex lock;
    GQueue connections; /* the oldest first */
};

/* libmicrohttpd's callback for a connection that starts or ends. */
void strangers_notice(void *strangers, struct MHD_Connection *connection, void **state,
                      enum MHD_ConnectionNotificationCode event);

void strangers_forget(struct strangers *strangers, struct MHD_Connection *connection);
