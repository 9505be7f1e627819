/* The processes that a user means. */
#pragma once

#include "machine/machine.h"
#include "profile/recording.h"

/*
 * Each word is a pid or a process's name; with `tree` their descendants come too. Gives an array of
 * int without repeats, those of the words first. With no words, it is every process but kernel
 * threads. A name that several processes have means them all with `several`, and else is an error
 * that lists them. A name is the kernel's comm, or the first argument with or without its folder.
 * proclens itself is no match for a name and nobody's descendant. A zombie comes only by its pid.
 */
GArray *processes_choose(struct machine *machine, const GPtrArray *words, bool tree, bool several,
                         GError **error);

bool process_word_is_pid(const char *word);

/* What `tree` does, for an array of int that was chosen in another way. */
void processes_add_descendants(struct machine *machine, GArray *pids);

/*
 * A folder whose maps, smaps and pagemap describe the process: /proc/PID, or that of a thread if
 * the main one has exited. -1 on failure, with an error that says whether the process is gone, a
 * zombie, a kernel thread, or not ours to read and what would help. errno is then EACCES for one
 * that is not ours, and ESRCH for one that has no memory.
 */
int process_open_memory(struct machine *machine, int pid, GError **error);

/*
 * Whether the process may have been in an exec at some time since `mappings` were read, so that
 * they and its pages do not go together. It is also true of one that unmapped its first code or
 * stack.
 */
bool process_may_be_in_exec(int process_fd, const GArray *mappings);
#define EXEC_MICROSECONDS 10000 /* a fair time to wait for its end */

#define READ_TO_OPEN_MEMORY READ_OPEN("maps"), READ_FILE("status")
#define READ_TO_DESCRIBE READ_LINK("exe"), READ_FILE("cmdline")

/* Its machine, pid, parent, start, name, executable and arguments, as far as they can be read. */
struct image process_describe(int pid, int process_fd);

/* The same from what was read of it. It takes over the last two. */
struct image image_from_texts(const struct machine *machine, int pid, const char *stat_text,
                              char *executable, char **arguments);
