/*
 * The local command that carries the link, such as ssh. It runs in a process group of its own, out
 * of the reach of Ctrl-C, and gets SIGHUP when proclens dies.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct carrier;

/* `socket` gets our end of its stdin and stdout, which the caller closes. */
struct carrier *carrier_start(char **command, int *socket, GError **error);

/* Those that start from now on have no terminal, so a prompt fails at once. Before any thread. */
void carriers_forbid_prompts(void);

/* Lends it the terminal if it has stopped to ask for a password. Returns whether it has it. */
bool carrier_lend_terminal(struct carrier *carrier);
/* Takes the terminal back, and forgets what it has said so far. */
void carrier_settle(struct carrier *carrier);

/* Waits a moment for its end. Returns its status as a shell would give it, or -1. */
int carrier_await(struct carrier *carrier);

/* The end of its stderr, as one line that is safe for a terminal; or NULL. */
char *carrier_complaint(struct carrier *carrier);

/* Ends it, unless it ends by itself in a moment. */
void carrier_free(struct carrier *carrier);
