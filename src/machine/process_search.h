/* Looking for processes, where process_choice.h wants exact names. */
#pragma once

#include "machine/machine.h"

/*
 * An array of int: the pids among `words`, and the processes whose name or command line holds any
 * other word, in any letter case. A word that finds nothing is an error. proclens itself is never
 * found by name.
 */
GArray *processes_search(struct machine *machine, const GPtrArray *words, bool with_kernel_threads,
                         GError **error);
