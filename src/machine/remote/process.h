/* The descriptors of other machines' processes. */
#pragma once

#include "machine/remote/readout.h"

/* What machine_read_ahead has read, or NULL. */
const struct readout *machine_readout(const struct machine *machine);
/* The machine with a readout of the caller's own making, which it takes over. */
struct machine *machine_with_readout(struct machine *machine, struct readout *readout);

/* Its /etc/passwd as it was when first asked for, or "". */
const char *machine_passwd(struct machine *machine);

/* Pid 0 is /proc itself. */
int remote_process_open(struct machine *machine, int pid);
int remote_process_pid(int process_fd);

/*
 * Another descriptor of the same process, which has these readings: in one round trip, unless they
 * were read ahead. It is -1 for a process of this machine, and for one that has been replaced.
 */
int remote_process_with(int process_fd, const char *const *readings);

/* The bytes of such a reading, which last as long as the descriptor. False, with errno, if none. */
bool remote_process_find(int process_fd, const char *reading, struct cursor *bytes);

/* Both steps, for one reading. */
GBytes *remote_process_read(int process_fd, enum agent_way way, const char *name);
