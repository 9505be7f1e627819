/*
 * Makes SQLite work on descriptors. By itself it opens the journal by name for each transaction,
 * and trusts what it finds: a FIFO would block it, and a forged journal can name a file to delete.
 */
#pragma once

#include <sqlite3.h>

/* As sqlite3_open(). The descriptors stay the caller's. `journal_fd` is -1 for no journal. */
int descriptors_connect(int database_fd, int journal_fd, sqlite3 **database);

/* The errno of this thread's last read or write that failed. */
int descriptors_last_error(void);
