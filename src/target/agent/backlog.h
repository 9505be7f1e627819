/*
 * Keeps a slow link from holding up a thread that a program waits for. That thread's pieces go into
 * a queue, which another thread sends.
 */
#pragma once

#include "target/agent/agent.h"

struct backlog;

/*
 * For the calling thread, until backlog_finish. While `room` bytes wait, sending a piece calls
 * `meanwhile` over and over. NULL if there is no memory or no thread.
 */
struct backlog *backlog_start(size_t room, void (*meanwhile)(void *context), void *context);

/* Waits until all is sent. */
void backlog_finish(struct backlog *backlog);
