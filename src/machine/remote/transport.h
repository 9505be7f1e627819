/* Reaches a machine through ssh, adb or a command of the user's, and starts the agent there. */
#pragma once

#include <glib.h>

struct transport {
    /* The agent's stdin and stdout, which block. A write to a closed one raises no signal if it is
       made with send and MSG_NOSIGNAL. The next byte to be read is the agent's first. */
    int socket;
};

/* Sends the agent over unless it is there. `host` is as --host takes it. */
struct transport *transport_open(const char *host, GError **error);

/* Makes every transport_open fail soon, now and later. Any thread may call it. */
void transports_give_up(void);

/* The last that the command said on stderr, as one line, or NULL. Any thread may call it. */
char *transport_complaint(struct transport *transport);

/* Closes the socket, which ends the agent, and reaps the command. It never waits long. */
void transport_free(struct transport *transport);
