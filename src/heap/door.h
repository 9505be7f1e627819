/* The sockets on which images say hello, and the messages on them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "wire/heap_session.h"

struct door {
    int sockets[2]; /* the abstract one, and the one with a path */
    char *address;  /* the value of HEAP_VARIABLE */
};

gboolean door_open(struct door *door, const char *folder, GError **error);
/* Also after a failed open, and a second time. `address` is the caller's to free. */
void door_close(struct door *door);

/* Reads a hello. Returns the sender's pid, or 0 if it is not one of ours. */
int door_read_hello(const struct door *door, int connection, bool *gave_up);

void door_answer(int connection, int state_fd, int session_fd);
