/* The sockets on which images say hello, and the messages on them. */
#pragma once

#include <limits.h>

#include "base/complaint.h"
#include "wire/heap_session.h"

#define DOOR_SOCKETS 2

struct door {
    int sockets[DOOR_SOCKETS]; /* the abstract one, and the one with a path */
    char address[PATH_MAX];    /* the value of HEAP_VARIABLE */
};

/* It lies beside the file `library`. */
bool door_open(struct door *door, const char *library, struct complaint *complaint);
/* Also after a failed open, and a second time. */
void door_close(struct door *door);
void door_remove_path(const struct door *door);

/* Reads a hello. Returns the sender's pid, or 0 if it is not one of ours. */
int door_read_hello(const struct door *door, int connection, bool *gave_up);

void door_answer(int connection, int state_fd, int session_fd);
