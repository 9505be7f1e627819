/* Keeps the images that probe/greeter.h lets in on this machine, and samples those that run. */
#pragma once

#include "heap/binaries.h"
#include "wire/heap_session.h"

struct reception;

/*
 * Puts the library in place, and listens. With `sample_bytes` 0, images record every allocation.
 * Each image that ends is pushed to `ended`, whose reader then owns it.
 */
struct reception *reception_new(int64_t sample_bytes, struct binaries *binaries, GAsyncQueue *ended,
                                GError **error);
void reception_free(struct reception *reception);

/* That of a command, in one block. Adds a note if the command cannot be tracked. */
char **reception_environment(const struct reception *reception, const char *command,
                             struct recording *recording);

/* Before the start. An image that is about to end is then pushed too, with `scans_due` raised. */
void reception_find_leaks(struct reception *reception);
/* Pushes each running image in that way now. */
void reception_scan_running(struct reception *reception);

/* The value of HEAP_VARIABLE. */
const char *reception_address(const struct reception *reception);

/* Answers on the connection as if the process had said hello. Only before the start. */
bool reception_admit(struct reception *reception, int pid, int connection);
bool reception_owns_session(const struct reception *reception, const struct mapping *session);

/* `origin` is the recording's start on the monotonic clock. */
gboolean reception_start(struct reception *reception, int64_t origin, GError **error);

/* Ends the threads, and pushes the images that have not ended too. */
void reception_stop(struct reception *reception);

/* The images that run now. They last until the reader of `ended` frees them. */
GPtrArray *reception_running(struct reception *reception);
/* Their pids, as ints, for any thread. */
GArray *reception_running_pids(struct reception *reception);

/* Adds a note for each program that could not be tracked. */
void reception_add_notes(const struct reception *reception, struct recording *recording);
