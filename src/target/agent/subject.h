/* One process, while the readings of an AGENT_READ are made. Each function returns 0 or an errno.
 */
#pragma once

#include <pthread.h>

#include "probe/mapped_file.h"
#include "target/agent/agent.h"

/* The files whose heads one call has sent. */
struct sent_files {
    pthread_mutex_t lock;
    void *tree;
};

void sent_files_clear(struct sent_files *sent);

struct subject_mapping {
    uint64_t start, end;
    int64_t bytes; /* in RAM and swap, if smaps was read; else -1 */
    bool has_file;
};

struct subject {
    int process_fd;
    struct subject_mapping *mappings; /* from subject_read_mappings */
    size_t count, room;
    /* These two are filled along with the mappings, unless they are NULL. */
    struct stream *literal_names, *file_heads;
    struct sent_files *sent;
};

/* `stream` may be NULL. */
int subject_read_mappings(struct subject *subject, const char *name, struct stream *stream);
int subject_read_words(struct subject *subject, struct stream *stream);
int subject_read_runs(struct subject *subject, struct stream *stream);
void subject_add_file_head(const struct subject *subject, const struct mapped_place *place);

/*
 * Makes readings of one process, as AGENT_READ does, for an item of a reply. `sent` may be NULL if
 * none is of file heads.
 */
void subject_read(uint32_t call, int pid, const char *const *readings, size_t count,
                  struct sent_files *sent);
