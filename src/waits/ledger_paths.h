/* Turns the ledger's numbers into frames, and its rows into paths as profile/threads.h has them. */
#pragma once

#include "waits/ledger_state.h"

struct ledger_paths;

/* This reads the symbols. */
struct ledger_paths *ledger_paths_new(struct wait_ledger *ledger);
void ledger_paths_free(struct ledger_paths *paths);
DEFINE_OWNED(ledger_paths)

/* The row's node in the tree that is being made. */
uint32_t ledger_paths_add(struct ledger_paths *paths, const struct row_key *key);
/* Gives that tree, and starts another. */
struct tree ledger_paths_take_tree(struct ledger_paths *paths);

bool ledger_paths_is_mutex(struct ledger_paths *paths, struct wait_site site);
