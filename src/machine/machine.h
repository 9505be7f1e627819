/*
 * machine/ reads what the kernel says of a machine and its processes. The machine is this one, or
 * another behind an agent (remote/), and the same parsers serve both.
 *
 * A process is a descriptor of /proc/PID. That of another machine's process is a number that no
 * real descriptor has, and works only with the functions of this folder.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/cleanup.h"
#include "probe/processes.h"

/* Any thread may use one. */
struct machine;

/* It needs no freeing, and takes no harm from it. */
struct machine *machine_here(void);
/* `host` is as --host takes it. NULL gives this machine. */
struct machine *machine_connect(const char *host, GError **error);
struct machine *machine_ref(struct machine *machine);
/* The agent ends when the last reference goes. */
void machine_free(struct machine *machine);
DEFINE_OWNED(machine)

/* NULL for this machine. */
const char *machine_host(const struct machine *machine);
/* What it calls itself. */
const char *machine_name(const struct machine *machine);
/* Its strings are untrusted, but end with NUL. */
const struct machine_facts *machine_facts(const struct machine *machine);
/* The rules that sort its memory by default: the saved host's, or "android"; else NULL. */
const char *machine_rules(const struct machine *machine);
/* Notices a change of those since another machine was connected. */
void machine_read_settings(struct machine *machine);
bool machine_uses_swap(const struct machine *machine);
/* Whether it runs the very kernel that we do, as a container does. */
bool machine_shares_kernel(const struct machine *machine);
/* Whether the process is proclens itself, or its agent. */
bool machine_is_own_process(const struct machine *machine, int pid);

/*
 * Once the link has dropped, every process there looks as if it had exited. This tells the two
 * apart: it is then false, and replaces any error that was set.
 */
gboolean machine_check(const struct machine *machine, GError **error);

/*
 * The machine with some `readings` (of wire/agent.h, then NULL) of some processes made now, in one
 * round trip. `pids` holds int, or is NULL for all. READ_STAT is implied, and "" is passed over.
 * Reading those again gives the same bytes at no cost, and anything else takes its own round trip.
 * This machine is returned as it is.
 */
struct machine *machine_read_ahead(struct machine *machine, const GArray *pids,
                                   const char *const *readings);

/* The same for one process, or with pid 0 for /proc itself. */
struct machine *machine_read_one_ahead(struct machine *machine, int pid,
                                       const char *const *readings);
/* The machine without what was read ahead. It is borrowed. */
struct machine *machine_now(struct machine *machine);

/* As process_open does here; -1 if there is no such process. */
int machine_open_process(struct machine *machine, int pid);
/* /proc itself, for process_read. */
int machine_open_proc(struct machine *machine);
/* Every pid, as an array of int. */
GArray *machine_list_processes(struct machine *machine);

#define FIRST_REMOTE_FD (1 << 30)

static inline bool process_is_remote(int process_fd)
{
    return process_fd >= FIRST_REMOTE_FD;
}

/* The machine of a process's descriptor, which lasts as long as that. */
struct machine *process_machine(int process_fd);
/* Closes that of any machine, or -1. It keeps errno. */
void process_close(int process_fd);

static inline void process_release(const int *process_fd)
{
    process_close(*process_fd);
}

/* `PROCESS_FD name = ...` is closed at the end of its scope. */
#define PROCESS_FD __attribute__((cleanup(process_release))) int
