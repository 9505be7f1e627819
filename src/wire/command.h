/* The requests by which the agent runs one command. Their numbers are in wire/agent.h. */
#pragma once

/*
 * AGENT_COMMAND_PREPARE: these flags, then the words. Its reply is a pid.
 * AGENT_COMMAND_RELEASE: nothing. Its reply is empty.
 * A reply to either may be a complaint instead, whose item is an enum start_outcome other than 0.
 */
enum command_flag {
    COMMAND_IS_QUIET = 1,
    COMMAND_MERGES_OUTPUT = 2, /* one pipe for stdout and stderr, which keeps their order */
    COMMAND_WAITS_FOR_ALL = 4,
};

/* AGENT_COMMAND_WAIT: nothing. The parts of its reply are these. */
enum command_news {
    COMMAND_ENDED,    /* the item is the wait status */
    COMMAND_LINGERS,  /* now and then, while descendants are waited for */
    COMMAND_OUTLIVED, /* the note that names those that were left */
};

/*
 * AGENT_COMMAND_SIGNAL: a signal, and 1 if it is for the whole group.
 * AGENT_COMMAND_INPUT: bytes for stdin, or none to close it. It ends when the pipe has taken them,
 * or with EPIPE.
 * AGENT_COMMAND_OUTPUT: 1 or 2. The reply is that stream's bytes as they come, up to the window. It
 * ends with EPIPE at the stream's end, or once the wait is over and the pipe is empty.
 * AGENT_COMMAND_CUT: 1 or 2, whose reader has gone. The stream then ends.
 */
#define COMMAND_WINDOW (2 << 20)
#define COMMAND_STREAMS 3
