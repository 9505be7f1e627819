/* The reply to one AGENT_READ. It never changes once it is whole. */
#pragma once

#include "machine/remote/link.h"

struct readout;

/* `pids` holds int, or is NULL for all. Where the call fails, each reading has its errno. */
struct readout *readout_take(struct link *link, const GArray *pids, const char *const *readings);

/* For a request whose reply has such pieces among others: `readout_add` is their handler. */
struct readout *readout_new(const GArray *pids, const char *const *readings);
bool readout_add(void *readout, const struct piece *piece);
/* `error` is what link_call returned. */
void readout_finish(struct readout *readout, struct link *link, int error);

void readout_free(struct readout *readout);

/* Whether all this was asked for. `pids` is as above. */
bool readout_covers(const struct readout *readout, const GArray *pids, const char *const *readings);
/* An array of int, by rising pid; NULL unless it is of all processes. */
GArray *readout_list(const struct readout *readout);

/* Returns 0, or why there are no bytes. */
int readout_find(const struct readout *readout, int pid, const char *reading, struct cursor *bytes);

struct file_head {
    struct agent_file file;
    struct cursor bytes; /* empty unless it is an ELF file */
};

/* NULL unless WAY_FILE_HEADS met that file. */
const struct file_head *readout_find_head(const struct readout *readout, uint64_t device,
                                          uint64_t inode);
