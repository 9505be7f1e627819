/* The one command that an agent may run, as wire/command.h says. */
#pragma once

#include "target/agent/agent.h"
#include "wire/command.h"

/* Before it is prepared. Without this, it has the agent's. */
void command_set_environment(char **environment);

/* Makes the pipes, and gives the command's ends of them. False, with errno, on failure. */
bool command_streams_open(int theirs[COMMAND_STREAMS]);

/* No more input is taken, and each output ends after what its pipe holds now. */
void command_streams_finish(void);
