/* What the routes of machines, processes and jobs have in common. */
#pragma once

#include "server/hosts.h"
#include "server/route.h"

/* Refuses any parameter but `host` and `others`, which has spaces between the names. */
gboolean live_check_parameters(const struct request *request, const char *others, GError **error);

/* Checks so, and visits the machine that `host` names. */
struct visit *live_visit(const struct request *request, const char *others, GError **error);

typedef gboolean live_work(const struct request *request, const struct visit *visit,
                           struct reply *reply, GError **error);

/* A visit from its start to its conclusion. */
gboolean live_run(const struct request *request, const char *others, live_work *work,
                  struct reply *reply, GError **error);

/* Leaves `value` alone if the parameter is absent. */
gboolean live_read_number(const struct request *request, const char *name, int64_t most,
                          int64_t *value, GError **error);

/* As process_open_memory, with ERROR_DENIED or ERROR_GONE where they fit. */
int live_open_memory(const struct sighting *sighting, GError **error);
