/* Finds out what works for this user on this kernel, by trying it. */
#pragma once

#include <glib.h>

#include "base/progress.h"
#include "machine/machine.h"

struct finding {
    const char *name, *purpose;
    char *cause;        /* why it does not work, or NULL if it does; untrusted */
    const char *remedy; /* with a cause: a command, or a shell comment where none would help */
};

/*
 * An array that owns a struct finding for each capability. It starts short-lived children and waits
 * for any child, so the caller must have none of its own. The findings are worth nothing if
 * the link has dropped.
 */
GArray *doctor_examine(struct machine *machine, struct progress *progress);
