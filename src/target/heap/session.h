/* The library's side of wire/heap_session.h. */
#pragma once

#include "probe/preload.h"
#include "target/heap/system.h"
#include "wire/heap_session.h"

/* What a child needs in its environment; NULL if this process was started without it. */
const struct preload *session_preload(void);

/* Reads the environment, once for a program. `library` is our own path. */
void session_configure(const char *library);

/* The same from proclens itself. No child of an exec gets the library then. */
void session_configure_attached(const char *address);

/* Asks the recorder for this image's state, and opens it. */
bool session_join(void);
/* Its second half, for an answer that is there. Returns the session, or NULL. */
const struct heap_session *session_take_answer(int fd);
/* No other thread may be in the library. */
void session_leave(void);

/* Whether the recorder still wants to hear of new processes. */
bool session_is_open(void);

bool session_finds_leaks(void);
/* Waits while a scan is due, and the recorder shows life. */
struct heap_ending;
void session_await_scan(struct heap_ending *ending);

void session_report(enum heap_obstacle obstacle, const char *program);

/* Lets the recorder open the files of new modules, before the program can delete them. */
void session_announce_modules(void);
