/* What another process's descriptors lead to, in the words of profile/threads.h. */
#pragma once

#include "waits/ledger.h"

struct fd_objects;

struct fd_objects *fd_objects_new(struct wait_ledger *ledger);
void fd_objects_free(struct fd_objects *objects);

/*
 * An object of the ledger, or 0. `is_put_off` is set if there was no time just now to find a
 * socket's address.
 */
uint32_t fd_objects_find(struct fd_objects *objects, int process_fd, int tid, int fd,
                         bool *is_put_off);

/* From the inode of each TCP socket in the process's network namespace to its inet_socket_name. */
GHashTable *tcp_socket_names_read(int process_fd, int tid);
