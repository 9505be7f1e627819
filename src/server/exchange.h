/* One request, from its head to its reply. These are libmicrohttpd's callbacks. */
#pragma once

#include "server/guard.h"
#include "server/library.h"
#include "server/route.h"
#include "server/strangers.h"

/* The context of both. */
struct reception {
    struct guard guard;
    struct strangers strangers;
    struct site site;
    char *policy;
};

enum MHD_Result exchange_go_on(void *context, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *data,
                               size_t *size, void **state);
void exchange_end(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode cause);
