/* The workstation's end of wire/agent.h. Nothing that comes from the agent is trusted. */
#pragma once

#include <glib.h>

#include "base/cursor.h"
#include "machine/machine.h"

/* Any number of threads may make calls on one at once. */
struct link;

/* NULL for this machine. */
struct link *machine_link(const struct machine *machine);

/* Waits for the agent's first words. */
struct link *link_open(const char *host, GError **error);
void link_free(struct link *link);

const char *link_host(const struct link *link);
const struct machine_facts *link_facts(const struct link *link);
bool link_uses_swap(const struct link *link);
/* False once it has dropped. */
gboolean link_check(struct link *link, GError **error);

struct piece {
    uint32_t item;
    unsigned part;
    int error;
    struct cursor bytes;
};

/* Returns false for nonsense, which drops the link. */
typedef bool piece_handler(void *context, const struct piece *piece);

struct call {
    enum agent_request request;
    const GByteArray *body; /* or NULL */
    uint64_t most_bytes;    /* a longer reply drops the link; headers count */
    piece_handler *handle;  /* runs on the caller's thread; NULL if no piece is expected */
    void *context;
};

/*
 * Returns when the reply has ended: 0, the agent's errno, or ENOLINK if the link has dropped. While
 * a handler blocks, up to 16 MiB wait for it, and then the whole link does.
 */
int link_call(struct link *link, const struct call *call);

/* For a reply of exactly `count` numbers, to be freed with g_free. Any other drops the link: NULL.
 */
uint32_t *link_ask_numbers(struct link *link, enum agent_request request, const GByteArray *body,
                           size_t count);

/* Drops the link because of a reply that turned out to be nonsense after its call. */
void link_reject(struct link *link, const char *what);

void body_add_number(GByteArray *body, uint64_t number);
void body_add_string(GByteArray *body, const char *text);
