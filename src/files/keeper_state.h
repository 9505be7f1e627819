/* What the parts of the keeper share: its tasks, its lane, and ways to look into a stopped task. */
#pragma once

#include <glib.h>

#include "files/tracer_calls.h"
#include "probe/file_calls.h"

struct keeper {
    struct file_lanes *lanes;
    int recorder_pid;
    const char *library;
    bool ignores_setuid;   /* the command has no_new_privs */
    bool root_changed;     /* some process may not see the library any more */
    bool recorder_is_late; /* it is not waited for until it answers again */
    uint32_t last_answer;
    GHashTable *tasks;    /* of struct task, by tid */
    GHashTable *programs; /* what is known of each executable, by its identity */
};

/* A call whose result is still to come. */
struct pending_call {
    const struct traced_call *call;
    struct file_record record;
    char strings[RECORD_STRINGS][PATH_MAX];
};

struct task {
    int tid, pid;
    struct pending_call *pending;
};

bool keeper_is_recording(const struct keeper *keeper);

/* Strings may be NULL. One whose length the record does not give is measured. */
void keeper_emit(struct keeper *keeper, const struct task *task, struct file_record record,
                 const char *const strings[RECORD_STRINGS]);
void keeper_doubt(struct keeper *keeper, const struct task *task, const char *cause);

/* Waits until the recorder has classified all that is in the lanes. False if it takes too long. */
bool keeper_await_recorder(struct keeper *keeper);

/* From now on every call of every process stops here. */
void keeper_bypass_wrappers(struct keeper *keeper);

/* Reads up to `size` bytes, as far as there is memory. Returns how many, or -1 with errno. */
ssize_t task_read(const struct task *task, uint64_t address, void *buffer, size_t size);
void task_write(const struct task *task, uint64_t address, const void *bytes, size_t size);

#define TASK_LINK_SIZE 48
/* The link in /proc for one of its descriptors, or with AT_FDCWD for its directory. */
void task_link(const struct task *task, int fd, char link[TASK_LINK_SIZE]);
/* False, with "" and errno, unless the link gives an absolute path. */
bool read_absolute_link(const char *link, char path[PATH_MAX]);
bool task_read_path(const struct task *task, int fd, char path[PATH_MAX]);
