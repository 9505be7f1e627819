/* What the routes of machines, processes and jobs have in common. */
#pragma once

#include "server/route.h"
#include "server/watch.h"

/* The machine that `host` names, which is this one for NULL. Fails with ERROR_ABSENT. */
struct watch *live_find_machine(const struct site *site, const char *host, GError **error);

/* The same for the parameter `host`. `others` names the rest that may be there, with spaces. */
struct watch *live_begin(const struct request *request, const char *others, GError **error);

/* Leaves `value` alone if the parameter is absent. */
gboolean live_read_number(const struct request *request, const char *name, int64_t most,
                          int64_t *value, GError **error);

/* As process_open_memory, with ERROR_DENIED or ERROR_GONE where they fit. */
int live_open_memory(const struct sighting *sighting, GError **error);
