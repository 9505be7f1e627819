/*
 * The recorder's side of wire/heap_session.h. Two threads keep every wait of a program short,
 * whatever else the recorder is doing. One greets new images and sees them end. The other answers
 * the doorbell. The owner keeps a record of its own for each image, which is a `void *` here.
 */
#pragma once

#include <linux/futex.h>
#include <pthread.h>

#include "probe/door.h"
#include "wire/heap_state.h"

typedef void image_visitor(void *context, void *image);

/* None of them may wait long. */
struct greeter_hooks {
    /* Takes over the state of a process that waits for it. `earlier` is the image that had the pid
       until now, or NULL. Returns the new one; or NULL, and the process runs on untracked. */
    void *(*arrive)(void *context, int pid, int state_fd, const void *earlier);
    image_visitor *leave;  /* the last that the greeter does with the image */
    image_visitor *answer; /* for each image when the doorbell rings, on the other thread */
    /* On the greeter's thread, between events. Returns how long until it is due again. Or NULL. */
    int64_t (*tend)(void *context);
};

struct guest {
    struct guest *next;
    int fd; /* its connection, or once it runs its pidfd */
    int pid;
    void *image;
};

struct greeter {
    /* Set by the owner, with zeros in the rest. */
    const struct greeter_hooks *hooks;
    void *context;
    uint64_t sample_bytes; /* 0 to record every allocation */

    struct door door;
    struct heap_session *session;
    int session_fd, events_fd, stop_fd;
    uint64_t capacity;
    unsigned gave_up; /* processes that could not take an answer */

    pthread_t threads[2];
    unsigned thread_count;
    bool stopping, shows_life; /* atomic */
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
    struct guest *knocking; /* they have not said hello yet */
    pthread_mutex_t lock;   /* for changes to `running`, and for reading it from other threads */
    struct guest *running;
};

/* Listens beside the file `library`. Call greeter_close whether or not it fails. */
bool greeter_open(struct greeter *greeter, const char *library, struct complaint *complaint);
void greeter_close(struct greeter *greeter);

/* The environment for a command, in one block to be freed; or NULL. `path` gets its program. */
char **greeter_environment(const struct greeter *greeter, const char *library, const char *command,
                           enum heap_obstacle *obstacle, char path[PATH_MAX]);

/* Answers on the connection as if the process had said hello. Not beside the greeter's own thread.
 */
bool greeter_admit(struct greeter *greeter, int pid, int connection);

/* Returns 0 or an errno. */
int greeter_start(struct greeter *greeter);

/* Ends the threads. The images that still run leave. */
void greeter_stop(struct greeter *greeter);

/* The least of that, for a recorder that is about to exit. Any thread may call it. */
void greeter_abandon(struct greeter *greeter);

/* The images that run now. None arrives or leaves meanwhile. */
void greeter_visit(struct greeter *greeter, image_visitor *visit, void *context);
