/*
 * The agent is proclens's hands on another machine: one static program that answers the requests
 * of wire/agent.h on stdin and stdout. It parses little and keeps little. It ends with its pipe.
 */
#pragma once

#include "base/cursor.h"
#include "wire/agent.h"

struct request {
    uint32_t call;
    struct cursor body;
};

/* Returns 0, or an errno for the whole request. Each has a row in main.c. */
typedef int request_handler(struct request *request);
request_handler handle_read, handle_match_spaces, handle_count_mappers, handle_fetch;
request_handler handle_command_prepare, handle_command_release, handle_command_wait,
    handle_command_signal, handle_command_input, handle_command_output, handle_command_cut;
request_handler handle_heap_open, handle_heap_events, handle_heap_sample, handle_heap_stop;
request_handler handle_look_at_heap, handle_find_large_blocks, handle_try;

/* Runs `undo` before the agent ends, for whatever cause it can notice. */
void agent_at_end(void (*undo)(void));
_Noreturn void agent_end(void);

/* One part of one item of a reply. Any thread may fill a stream of its own. */
struct stream {
    struct agent_header header;
    uint8_t bytes[AGENT_LARGEST_PIECE];
};

void stream_begin(struct stream *stream, uint32_t call, uint32_t item, unsigned part);
void stream_add(struct stream *stream, const void *bytes, size_t size);
void stream_add_number(struct stream *stream, uint64_t number);
/* Adds a file from where it stands, until its end or for `most` bytes. Returns 0 or an errno. */
int stream_add_file(struct stream *stream, int fd, uint64_t most);
/* Sends the rest, even if that is nothing. The stream can go on afterwards. */
void stream_finish(struct stream *stream, int error);

/* Pieces wait in a buffer until it is full, a request ends, or this is called. */
void pieces_flush(void);
void piece_send(struct agent_header header, const void *bytes);

/* The calling thread's pieces go to `take` instead, until that is NULL again. */
typedef void piece_taker(void *context, struct agent_header header, const void *bytes);
void pieces_divert(piece_taker *take, void *context);
