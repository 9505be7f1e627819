/* Sends a heap state as wire/heap_copy.h says, in constant memory. Its program may be running. */
#pragma once

#include "target/agent/agent.h"
#include "wire/heap_copy.h"

/* What the receiver has for good, of the tables whose entries never change. It starts as zeros. */
struct heap_sent {
    uint32_t settled[HEAP_TABLE_COUNT];
};

/* Adds the head and a set of tables. What one entry refers to is sent too, and before it. */
void heap_state_send(struct stream *stream, int state_fd, unsigned tables, struct heap_sent *sent);
