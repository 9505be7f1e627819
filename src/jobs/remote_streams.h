/* Joins our stdin, stdout, stderr and signals to those of the agent's command. */
#pragma once

#include "machine/remote/link.h"

struct remote_streams;

/* Whether our stdout and stderr are one file, so that their order matters. */
bool remote_streams_are_merged(void);

/* From here on, the signals that would end proclens are kept for the command. One at a time. */
struct remote_streams *remote_streams_new(struct link *link, GError **error);

/* Once the command runs. */
void remote_streams_start(struct remote_streams *streams);

/*
 * Once the command's wait is over. It gives the signals back, waits until our readers have taken
 * the last output, and frees. False if that could not be written.
 */
gboolean remote_streams_end(struct remote_streams *streams, GError **error);
