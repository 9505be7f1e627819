/* The names of a machine's users. */
#pragma once

#include "machine/machine.h"

/* The login name, or else the number. Of another machine, only /etc/passwd is asked, and only once.
   Free with g_free. */
char *user_name(struct machine *machine, int64_t user);
