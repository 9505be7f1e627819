/*
 * builds/ compares a recording of make or ninja with what the tool itself knows, and finds the
 * files that a rule read but does not depend on. It runs the tool, so the project has to be here.
 */
#pragma once

#include "view/undeclared.h"

/*
 * Adds the recording's findings. `is_trusted` says that this process has just run the command.
 * A build that cannot be checked gets a note; it is an error if none can.
 */
gboolean builds_check(const struct recording *recording, bool is_trusted, struct undeclared *result,
                      GError **error);
