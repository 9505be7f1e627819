/* server/ is the HTTP API of docs/api.md, and serves the page. Each connection has a thread. */
#pragma once

#include <glib.h>

#include "machine/machine.h"

struct server_options {
    const char *listen;             /* ADDR:PORT; NULL for loopback and a free port */
    const GPtrArray *allowed_hosts; /* names that requests may use, beside those of loopback */
    const char *token_file;         /* NULL for a new token */
    const char *scrape_token_file;  /* or NULL */
    const char *scrape_listen;      /* a second address, where only that token counts; or NULL */
    struct machine *machine;        /* that of --host, or this one */
    char *const *files;             /* to show beside the stored recordings; ends with NULL */
    GPtrArray *recordings;          /* what open_files made of them; the server empties it */
};

struct server;

struct server *server_start(const struct server_options *options, GError **error);
/* Cancels the jobs, and waits for them and for the requests. */
void server_free(struct server *server);
DEFINE_OWNED(server)

/* With the token. */
const char *server_url(const struct server *server);
/* Of /metrics at `scrape_listen`, without a token; or NULL. */
const char *server_scrape_url(const struct server *server);
