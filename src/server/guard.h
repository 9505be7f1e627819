/* Who may ask. The server can read other programs' memory, so every request comes by here first. */
#pragma once

#include "server/server.h"

struct guard {
    char *token;
    GPtrArray *hosts; /* in lower case, without ports */
};

/* `address` is the one that the server listens on, as it is written in a URL. */
gboolean guard_init(struct guard *guard, const struct server_options *options, const char *address,
                    GError **error);
void guard_clear(struct guard *guard);

/* Each is NULL if the request lacks it. */
struct credentials {
    const char *host, *origin, *authorization, *token;
};

/* 0 if the request may go on; else its status, with the reason. */
unsigned guard_check(const struct guard *guard, const struct credentials *credentials,
                     const char **reason);
