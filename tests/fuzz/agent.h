/*
 * An agent that says what the input tells it to. It takes the place of machine/remote/transport.c.
 *
 * Each part of a script is a request's number, an item, a part and an error of one byte each, a
 * reading that ends with NUL, and the bytes to reply with. The item counts only without a reading.
 */
#pragma once

#include "fuzz.h"
#include "machine/machine.h"

enum {
    SAMPLE_PID = 42,
};

/* A machine with a process, whose heap may be tracked. */
GString *sample_script(bool is_root, bool is_tracked);
/* NULL if it fails. */
struct recording *snapshot_of_script(struct cursor script);

/* A script's first part is the agent's first words. NULL if they are refused. */
struct machine *connect_to_script(struct cursor script);
/* The first part is sent at once, and the rest, just as it is, after the first request. */
struct machine *connect_to_stream(struct cursor stream);
