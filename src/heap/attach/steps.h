/* The steps of attaching to one process. Each stops it for a moment, on the caller's thread. */
#pragma once

#include "heap/attach/target.h"
#include "heap/reception.h"

/* Maps the library unless it is there, and gives it a state. The reception has not started yet. */
gboolean target_prepare(struct target *target, struct reception *reception, GError **error);

gboolean target_hook(struct target *target, GError **error);

/* Unhooks it, and frees all that tracking took but the library itself. */
gboolean target_restore(struct target *target, GError **error);
