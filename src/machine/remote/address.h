/* What --host takes: ssh://[USER@]BOX[:PORT], adb://[SERIAL] or exec:PREFIX. */
#pragma once

#include <glib.h>

/* "ssh", "adb" or "exec"; else NULL. */
const char *address_kind(const char *address);

/* The command that runs a shell there, which reads its stdin. Fails with ERROR_USAGE. */
char **address_command(const char *address, GError **error);
