/* Notes for programs whose waits the kernel does not see: those of goroutines and of event loops.
 */
#pragma once

#include "profile/recording.h"

/* `living` holds the pids that were attached to, or is NULL for a command that has ended. */
void waits_add_advice(struct recording *recording, const GArray *living);
