/* Who may ask. The server can read other programs' memory, so every request comes by here first. */
#pragma once

#include <stdbool.h>

#include "server/server.h"

struct guard {
    char *token;        /* NULL at the scrapers' address */
    char *scrape_token; /* or NULL */
    GPtrArray *hosts;   /* in lower case, without ports; NULL for any */
};

/* `address` is the one that the server listens on, as it is written in a URL. */
gboolean guard_init(struct guard *guard, const struct server_options *options, const char *address,
                    GError **error);
/* Scrapers name a machine as their discovery found it, and no page is served to them: any Host. */
struct guard guard_for_scrapers(const struct guard *guard);
void guard_clear(struct guard *guard);

/* Each is NULL if the request lacks it. */
struct credentials {
    const char *host, *origin, *authorization, *token;
};

/* 0 if the request may go on; else its status, with the reason. */
unsigned guard_check(const struct guard *guard, const struct credentials *credentials,
                     bool is_for_scrapers, const char **reason);
